# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: field-conflict
title: An autoscaler changes replicas, and the next upgrade conflicts with it or undoes it
story: >-
  A chart has a Deployment with replicas: 1, and an autoscaler that has raised it to 2. An upgrade changes one label.
  Helm 4 fails with a conflict over .spec.replicas, and so does a rollback. Helm 3 reports success, and one of the two
  pods is stopped.
cause: >-
  Two parties write one field. The API server records who last changed each field, and since the autoscaler acted that
  is no longer Helm. Helm 4 uses server-side apply, which refuses to give another manager's field a different value.
  Helm 3 sends a patch that puts every field of the chart back, whoever changed it.
labels: [catalogue, upgrade]
rules: [field-conflict]
charts: ../../charts/field-conflict

variants:
  - name: naive
    role: naive
    summary: The Deployment states its replicas, and a HorizontalPodAutoscaler changes them
    differs: {note: Helm 4 fails with a conflict. Helm 3 succeeds and undoes the scaling.}
    steps:
      - &install {install: {chart: naive}}
      - &autoscaled {require: {event: SuccessfulRescale, of: HorizontalPodAutoscaler/app, text: "New size: 2"}}
      - &two-pods {require: {read: present, of: Deployment/app, field: .status.replicas, equals: "2"}}
      - upgrade: {set: &label {team: checkout}}
      - &accepted {expect: {helm: succeeded, within: 1s}, only: 3}
      # The autoscaler may put the count back before it can be read, so the proof is that it has to act again.
      - {expect: &reset {state: Updated, of: Deployment/app, text: changed spec}, only: 3}
      - symptom: &too-few
          event: SuccessfulRescale
          of: HorizontalPodAutoscaler/app
          text: Current number of replicas below Spec.MinReplicas
        only: 3
      - symptom: &conflict
          helm: failed
          text: 'conflict with "kube-controller-manager" with subresource "scale" using apps/v1: .spec.replicas'
          within: 1s
        only: 4
      # The upgrade is half done: only the object with the conflict is left as it was.
      - {expect: {release: failed, text: revision 2}, only: 4}
      - {expect: {read: present, of: Service/app, field: .metadata.labels.team, equals: checkout}, only: 4}
      - {expect: {read: present, of: Deployment/app, field: .metadata.labels.team, equals: web}, only: 4}
      - {rollback: {revision: 1}, only: 4}
      - {expect: *conflict, only: 4}
    rescue:
      summary: >-
        Take spec.replicas out of the Deployment's template, or set the chart's value that does so, and upgrade. If you
        cannot, set the replicas in your values to the number that the autoscaler wants now, which gets this one upgrade
        through. A rollback does not help, since the earlier revision states replicas too. If Helm 3 has already undone
        the scaling, the autoscaler raises the count again by itself.
      cost: >-
        Under Helm 3, the upgrade that drops replicas takes the Deployment to one pod until the autoscaler next acts, so
        make it at a quiet time. The same holds under Helm 4 for a release that it applies client-side, as it does by
        default with one that Helm 3 installed.
      steps:
        - upgrade: {chart: no-replicas, set: *label}
        - expect: {release: deployed}
        - expect: {read: ready, of: Deployment/app, field: .status.readyReplicas, equals: "2"}

  - name: kubectl-scale
    role: naive
    summary: Someone runs kubectl scale, which makes kubectl the manager of the replicas that the chart states
    title: After kubectl scale, the next upgrade conflicts over replicas or undoes the scaling
    story: >-
      Someone scales a Deployment by hand. The next upgrade fails with a conflict under Helm 4. Under Helm 3 it
      succeeds, and the added pods are stopped.
    cause: >-
      The API server records who has last changed each field. Helm 4 uses server-side apply, which refuses to give
      another manager's field a different value. Helm 3 patches back whatever differs from the chart. Since the
      scaling, replicas belongs to kubectl.
    remedy: Keep the number of replicas in the values, and change it only there.
    tradeoff: Helm 4 now shares the field with kubectl, so the next change of it needs --force-conflicts, once.
    differs: {note: Helm 4 fails with a conflict. Helm 3 succeeds and undoes the scaling.}
    steps:
      - install: {}
      - scale: {of: Deployment/app, replicas: 2}
      - upgrade: {}
      - *accepted
      - {symptom: {read: present, of: Deployment/app, field: .spec.replicas, equals: "1", within: 1s}, only: 3}
      - symptom:
          helm: failed
          text: 'conflict with "kubectl" with subresource "scale"*: .spec.replicas'
          within: 1s
        only: 4
    rescue:
      summary: >-
        Set the replicas in your values to the number that the Deployment was scaled to, keep your other values, and
        upgrade. Helm 4 sees no conflict when the chart's number is the live one, and under Helm 3 this brings the
        stopped pods back. To have any other number under Helm 4, upgrade with --force-conflicts.
      cost: >-
        The flag --force-conflicts overwrites every conflicting field of the release, so first read the whole list in
        the error.
      steps:
        - upgrade: {set: {replicas: 2}}
        - &two {expect: {read: present, of: Deployment/app, field: .spec.replicas, equals: "2", within: 1s}}

  - name: kubectl-patch
    role: naive
    summary: Someone patches a setting that the chart states, which makes kubectl-patch its manager
    title: After kubectl patch, the next upgrade conflicts over that field or undoes the patch
    story: >-
      Someone patches a setting in a ConfigMap by hand. The next upgrade fails with a conflict under Helm 4. Under
      Helm 3 it succeeds, and the setting is back as it was.
    cause: >-
      The API server records who has last changed each field. Helm 4 uses server-side apply, which refuses to give
      another manager's field a different value. Helm 3 patches back whatever differs from the chart. Since the patch,
      the key belongs to kubectl-patch. A key that the chart does not state is safe from every upgrade.
    remedy: Keep the setting in the values, and change it only there.
    tradeoff: Helm 4 now shares the field with kubectl-patch, so the next change of it needs --force-conflicts, once.
    differs: {note: Helm 4 fails with a conflict. Helm 3 succeeds and undoes the patch.}
    steps:
      - install: {}
      - patch: {of: ConfigMap/settings, with: '{"data": {"logLevel": "debug", "trace": "on"}}'}
      - upgrade: {}
      - *accepted
      - {symptom: {read: present, of: ConfigMap/settings, field: .data.logLevel, equals: info, within: 1s}, only: 3}
      - symptom: &patched {helm: failed, text: 'conflict with "kubectl-patch" using v1: .data.logLevel', within: 1s}
        only: 4
    rescue:
      summary: >-
        Put the value that was patched in into your values, keep your other values, and upgrade. Helm 4 sees no conflict
        when the chart's value is the live one, and under Helm 3 this brings the patched value back. If the chart's
        value should win instead, upgrade with --force-conflicts under Helm 4.
      cost: >-
        No revision has the patched value, so once it is overwritten Helm cannot tell you what it was. The flag
        --force-conflicts overwrites every conflicting field of the release, so first read the whole list in the error.
      steps:
        - upgrade: {set: {logLevel: debug}}
        - expect: {read: present, of: ConfigMap/settings, field: .data.logLevel, equals: debug}
      afterwards:
        - {upgrade: {set: {logLevel: warn}}, only: 4}
        - {expect: *patched, only: 4}
        - {upgrade: {set: {logLevel: warn}, forceConflicts: true}, only: 4}
        - upgrade: {set: {logLevel: error}}
        # The key that the chart never stated has outlived all of this.
        - expect: {read: present, of: ConfigMap/settings, field: .data, equals: '{"logLevel":"error","trace":"on"}'}

  - name: to-recreate
    role: naive
    summary: A Deployment that named no strategy changes to Recreate, and the default rollingUpdate stays in the way
    title: Under Helm 4, an existing Deployment cannot change its strategy to Recreate
    story: >-
      A Deployment that named no strategy is given the strategy Recreate. A new install works, and so does an upgrade
      with Helm 3. The upgrade with Helm 4 is refused for a rollingUpdate that the chart does not have.
    cause: >-
      The API server has filled in a default rollingUpdate at the install. Server-side apply removes only the fields
      that Helm has stated before, so that one stays, and it is not allowed beside Recreate. To write rollingUpdate:
      null changes nothing.
    remedy: >-
      Publish one version whose spec.strategy has type: RollingUpdate and a rollingUpdate that states both maxSurge and
      maxUnavailable, such as 25% each. Only then publish the one with type: Recreate and no rollingUpdate. The first
      makes those fields Helm's, so that the second can remove them.
    tradeoff: No release may skip the first of the two versions.
    differs:
      note: Helm 3's patch clears rollingUpdate. Helm 4's server-side apply removes only what Helm has stated before.
      worksOn: 3
    steps:
      - install: {}
      - &recreate {upgrade: {set: {strategy.type: Recreate}}}
      - symptom: &forbidden
          helm: failed
          text: "spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'"
          within: 1s
        only: 4
      - {upgrade: {set: {strategy.type: Recreate, nullRollingUpdate: true}}, only: 4}
      - {expect: *forbidden, only: 4}
      - {expect: &recreates {read: present, of: Deployment/app, field: .spec.strategy, equals: '{"type":"Recreate"}'}, only: 3}
    rescue:
      summary: >-
        The Deployment is as it was, so if Recreate can wait, take it out of the chart or values and upgrade again.
        Otherwise patch the live Deployment with kubectl, setting the strategy's type to Recreate and its rollingUpdate
        to null in one patch. Then repeat the upgrade.
      cost: >-
        The patch restarts no pod. From then on every change of the pod's template, including one in the upgrade that
        you repeat, stops all old pods first, and nothing serves until a new one is ready.
      steps:
        - patch: {of: Deployment/app, with: '{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}'}
        - *recreate
        - expect: *recreates

  - name: never-scaled
    role: naive
    summary: The chart drops replicas before the autoscaler has ever changed them, so the count returns to its default
    title: Taking replicas out of the chart takes the Deployment down to one pod
    story: >-
      A Deployment states two replicas and has an autoscaler, which has never had to act. The line is taken out of the
      chart, as the advice goes. The upgrade succeeds, and one of the pods is stopped.
    cause: >-
      Helm alone has ever written replicas, so when the chart drops the field, both majors remove it. The API server
      then fills in its default, which is 1.
    remedy: >-
      The chart is right as it is now: a Deployment with an autoscaler should leave replicas out. Make the upgrade
      that drops the field at a quiet time.
    tradeoff: One pod serves until the autoscaler next acts, which is within about 15 seconds.
    steps:
      - install: {chart: naive, set: {replicas: 2}}
      - *two-pods
      - upgrade: {chart: no-replicas}
      - expect: *reset
      - symptom: *too-few
    rescue:
      summary: >-
        Type nothing. The autoscaler raises the count to its minimum at its next pass, and later upgrades leave it
        alone.

  - name: force-conflicts
    role: attempt
    summary: With --force-conflicts the upgrade succeeds by undoing the scaling, and the next one conflicts again
    helm: 4
    steps:
      - *install
      - *autoscaled
      - *two-pods
      - upgrade: {chart: naive, set: *label, forceConflicts: true}
      - expect: *reset
      - symptom: *too-few
      - &restored {expect: {read: present, of: Deployment/app, field: .spec.replicas, equals: "2"}}
      - upgrade: {chart: naive, set: *label}
      - symptom: *conflict

  - name: force
    role: attempt
    summary: With --force the whole Deployment is replaced, and its replicas with it
    differs: {note: "Helm 4 calls the flag --force-replace, and refuses it unless --server-side=false is given too."}
    steps:
      - *install
      - *autoscaled
      # A replacement is refused if a controller writes a status meanwhile, so both objects must have come to rest.
      - {require: {read: ready, of: Deployment/app, field: .status.readyReplicas, equals: "2"}}
      - require: {state: NotScalingActive, of: HorizontalPodAutoscaler/app}
      - {upgrade: {chart: naive, set: *label, force: true}, only: 4}
      - {expect: {helm: failed, text: cannot use server-side apply and force replace together, within: 1s}, only: 4}
      - upgrade: {chart: naive, set: *label, force: true, clientSide: true}
      - expect: *reset
      - symptom: *too-few

  - name: atomic
    role: attempt
    summary: With --atomic the rollback meets the same conflict as the upgrade
    differs:
      note: >-
        Helm 4 calls the flag --rollback-on-failure, and its rollback fails too. Helm 3 undoes the scaling, and sees no
        failure to roll back.
    steps:
      - *install
      - *autoscaled
      - *two-pods
      - upgrade: {chart: naive, set: *label, atomic: true}
      - *accepted
      - {expect: *reset, only: 3}
      - {symptom: *too-few, only: 3}
      - symptom:
          helm: failed
          text: an error occurred while rolling back the release*.spec.replicas*.spec.replicas
          within: 1s
        only: 4
      - {expect: {release: failed, text: 'revision 3, Rollback "demo" failed'}, only: 4}

  - name: no-replicas
    role: fix
    recommended: true
    summary: The Deployment leaves replicas out, so the autoscaler alone writes them
    tradeoff: >-
      A new install starts with one pod, until the autoscaler acts. The upgrade that drops the field can take the count
      to 1 once, so make it at a quiet time. A rollback to a revision that states replicas brings the pitfall back.
    differs:
      note: When a scaled release drops the field, Helm 3 resets the count to 1 and Helm 4 leaves it as it is.
    steps:
      - install: {}
      - *autoscaled
      - *two-pods
      - upgrade: {set: *label}
      - *two
      - &labelled {expect: {read: ready, of: Deployment/app, field: .metadata.labels.team, equals: checkout}}
      - &left-alone {never: *too-few}
      - never: &pod-stopped {state: Deleting, of: Deployment/app}
    stages:
      from-naive:
        cost: >-
          Under Helm 3, the upgrade that drops replicas takes the Deployment to one pod until the autoscaler next acts.
          Helm 4 keeps the count, provided that the autoscaler has changed it.
        steps:
          - *install
          - *autoscaled
          - *two-pods
          - {upgrade: {chart: naive, set: *label}, only: 4}
          - {expect: *conflict, only: 4}
          - upgrade: {set: *label}
        expect:
          - {expect: *reset, only: 3}
          - {symptom: *too-few, only: 3}
          - {<<: *two, only: 4}
          - *restored
          - *labelled
          - {never: *too-few, only: 4}
          - {never: *pod-stopped, only: 4}

life:
  change: {message: two}
  changed:
    - *two
    - expect: {log: serving two, of: Deployment/app}
    - *left-alone
  original:
    - *two
    - expect: {log: serving one, of: Deployment/app}
    - *left-alone
  working:
    - expect: {read: ready, of: Deployment/app, field: .status.readyReplicas, equals: "2"}
