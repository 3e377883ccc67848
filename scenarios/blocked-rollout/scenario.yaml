# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: blocked-rollout
title: The old pod holds what its replacement needs, and the upgrade never ends
story: >-
  A chart has a Deployment of one replica that keeps its data on a ReadWriteOnce claim. It installs well. The first
  upgrade that changes the pod times out, with the new pod not ready and the old version still serving. Without --wait,
  Helm reports deployed, and the old version serves all the same. On a cluster with disks, the new pod's event is a
  "Multi-Attach error for volume".
cause: >-
  By default a Deployment of up to three replicas stops no old pod until a new one is ready. Here the new pod cannot
  become ready until the old one lets go of the data, so each waits for the other.
labels: [catalogue, upgrade]
rules: [blocked-rollout]
charts: ../../charts/blocked-rollout
release: app

variants:
  - name: naive
    role: naive
    summary: One replica on a ReadWriteOnce claim, with the default strategy
    addons: [storage]
    nodes: 1
    steps:
      - &install {install: {chart: naive}}
      - &rolled-out {expect: {read: ready, of: Deployment/app}}
      - &hangs {upgrade: {chart: naive, set: {message: two}, wait: true, timeout: 3s}}
      - &timed-out {expect: {helm: failed, text: context deadline, within: 1s}}
      - symptom: &locked
          log: /data is locked by app-
          of: Deployment/app
          pod: 2
          before: &old-stops {state: Deleting, of: Deployment/app, pod: 1}
      # Without --wait the same upgrade succeeds, and changes nothing.
      - upgrade: {chart: naive, set: {message: two}}
      - expect: {release: deployed, text: revision 3}
      - never: {log: serving two, since: start, for: 2s}
      - &old-stays {never: {<<: *old-stops, since: start}}
    rescue:
      summary: >-
        The old version still serves. To call the upgrade off, roll back to the last revision whose pods became ready;
        without --wait, helm history shows even the stuck one as deployed. To go on instead, upgrade again with the same
        values and with maxSurge 0 and maxUnavailable 1 in the Deployment's strategy, so that an old pod is stopped
        first. The pod that was stuck then goes on to serve.
      cost: >-
        With one replica, nothing serves from the old pod's stop until the new pod is ready, or until you roll back if
        it never is. If both pods are on one node they can overlap on the volume, which can damage the data of a program
        that does not lock it. A rollback does not undo what the upgrade's hooks have done to data.
      steps:
        - upgrade: {chart: no-surge, set: {message: two}}
        - expect: {log: serving two, of: Deployment/app}
        - *rolled-out

  - name: once-pod
    role: naive
    summary: The claim is ReadWriteOncePod, so the scheduler places no new pod while the old one uses it
    title: The new pod stays Pending, since the old one has the ReadWriteOncePod claim
    story: An upgrade that changes the pod times out, and the old version goes on serving. The new pod is Pending.
    cause: >-
      By default a Deployment of up to three replicas stops no old pod until a new one is ready. Only one pod in the
      cluster may use a ReadWriteOncePod claim, so the scheduler places no new pod while the old one runs. Each waits
      for the other.
    remedy: >-
      Give the Deployment maxSurge 0 and maxUnavailable 1 under spec.strategy.rollingUpdate, so that an old pod is
      stopped first. The example's chart takes its strategy from the values. If yours does not, write it into the
      template.
    tradeoff: Every rollout has a gap in which nothing serves.
    addons: [storage]
    steps:
      - install: {}
      - *rolled-out
      - &waits {upgrade: {set: {message: two}, wait: true, timeout: 3s}}
      - *timed-out
      - symptom:
          state: Unschedulable
          of: Deployment/app
          pod: 2
          text: PersistentVolumeClaim with ReadWriteOncePod access mode
          before: *old-stops
      - *old-stays
    rescue:
      summary: >-
        The old version still serves. To call the upgrade off, roll back to the last revision whose pods became ready;
        without --wait, helm history shows even the stuck one as deployed. To go on instead, upgrade again with the same
        values and with maxSurge 0 and maxUnavailable 1 in the Deployment's strategy, so that an old pod is stopped
        first.
      cost: >-
        With one replica, nothing serves from the old pod's stop until the new pod is ready, or until you roll back if
        it never is. A rollback does not undo what the upgrade's hooks have done to data.
      steps:
        - &repair {upgrade: {values: [no-surge.yaml], set: {message: two}}}
        - &serves-two {expect: {log: serving two, of: Deployment/app}}
        - *rolled-out

  - name: anti-affinity
    role: naive
    summary: Two replicas that must not share a node fill both nodes, so a third pod has nowhere to go
    title: The new pod stays Pending, since every node has an old pod that it must avoid
    story: >-
      Two replicas run on two nodes, kept apart by a required anti-affinity. An upgrade times out, and the old version
      goes on serving. The new pod is Pending.
    cause: >-
      By default a Deployment of up to three replicas stops no old pod until a new one is ready. The anti-affinity
      holds between old and new pods too. With as many replicas as nodes, the new pod has no node until an old one
      goes. Each waits for the other.
    remedy: >-
      Give the Deployment maxSurge 0 and maxUnavailable 1 under spec.strategy.rollingUpdate, so that an old pod is
      stopped first. The example's chart takes its strategy from the values. If yours does not, write it into the
      template.
    tradeoff: One replica fewer serves during every rollout.
    nodes: 2
    steps:
      - install: {}
      - *rolled-out
      - *waits
      - *timed-out
      - symptom:
          state: Unschedulable
          of: Deployment/app
          pod: 3
          text: 2 node(s) didn't match pod anti-affinity rules
          before: {state: Deleting, of: Deployment/app}
      - never: {state: Deleting, of: Deployment/app}
    rescue:
      summary: >-
        The old version still serves. To call the upgrade off, roll back to the last revision whose pods became ready;
        without --wait, helm history shows even the stuck one as deployed. To go on with no pod missing, add a node that
        the new pod may run on. Otherwise upgrade again with the same values and with maxSurge 0 and maxUnavailable 1 in
        the Deployment's strategy, so that an old pod is stopped first.
      cost: >-
        Without another node, one replica fewer serves until the rollout has ended. A rollback does not undo what the
        upgrade's hooks have done to data.
      steps:
        - *repair
        - *serves-two
        - *rolled-out

  - name: host-port
    role: naive
    summary: The old pod has a port of the only node, so the scheduler places no new pod that asks for it
    title: The new pod stays Pending, since the old one has the node's port
    story: >-
      A pod has a hostPort, and there is no other node that it may run on. An upgrade times out, and the old version
      goes on serving. The new pod is Pending.
    cause: >-
      By default a Deployment of up to three replicas stops no old pod until a new one is ready. Only one pod on a
      node can have a host port, so the scheduler places no new pod while the old one runs. Each waits for the other.
    remedy: >-
      Give the Deployment maxSurge 0 and maxUnavailable 1 under spec.strategy.rollingUpdate, so that an old pod is
      stopped first. The example's chart takes its strategy from the values. If yours does not, write it into the
      template.
    tradeoff: With one replica, every rollout has a gap in which nothing serves.
    nodes: 1
    steps:
      - install: {}
      - *rolled-out
      - *waits
      - *timed-out
      - symptom:
          state: Unschedulable
          of: Deployment/app
          pod: 2
          text: didn't have free ports for the requested pod ports
          before: *old-stops
      - *old-stays
    rescue:
      summary: >-
        The old version still serves. To call the upgrade off, roll back to the last revision whose pods became ready;
        without --wait, helm history shows even the stuck one as deployed. To go on with no pod missing, add a node that
        the new pod may run on. Otherwise upgrade again with the same values and with maxSurge 0 and maxUnavailable 1 in
        the Deployment's strategy, so that an old pod is stopped first.
      cost: >-
        With one replica and no other node, nothing serves from the old pod's stop until the new pod is ready, or until
        you roll back if it never is. A rollback does not undo what the upgrade's hooks have done to data.
      steps:
        - *repair
        - *serves-two
        - *rolled-out

  - name: quota
    role: naive
    summary: The namespace's quota allows exactly the pod that runs, so the new pod is never created
    title: The new pod is never created, since the old one has the last of the namespace's quota
    story: >-
      An upgrade times out, and the old version goes on serving. There is no new pod at all. The reason is in the
      events of the new ReplicaSet.
    cause: >-
      By default a Deployment of up to three replicas stops no old pod until a new one is ready. A rollout therefore
      needs room for one more pod than usual. The quota has none, so the API server refuses the new pod while the old
      one runs.
    remedy: >-
      Give the Deployment maxSurge 0 and maxUnavailable 1 under spec.strategy.rollingUpdate, so that an old pod is
      stopped first. The example's chart takes its strategy from the values. If yours does not, write it into the
      template. Or raise the quota by what one pod needs. The new message below only makes the rescue start a new
      ReplicaSet, and is no part of the cure.
    tradeoff: With one replica, every rollout has a gap in which nothing serves.
    steps:
      - apply: {file: quota.yaml}
      - require: {read: present, of: ResourceQuota/one-pod, field: .status.used.pods, equals: "0"}
      - install: {}
      - *rolled-out
      - *waits
      - *timed-out
      - symptom: {event: FailedCreate, of: Deployment/app, text: "exceeded quota: one-pod", before: *old-stops}
      - never: {state: Created, of: Deployment/app, pod: 2}
      - *old-stays
    rescue:
      summary: >-
        The old version still serves. To call the upgrade off, roll back to the last revision whose pods became ready;
        without --wait, helm history shows even the stuck one as deployed. To go on, raise the quota by what one pod
        needs, or else upgrade again with the same values and with maxSurge 0 and maxUnavailable 1 in the Deployment's
        strategy, so that an old pod is stopped first. Either way, change something in the pod's template too, such as
        an annotation: a ReplicaSet that has been refused tries ever more rarely, and a new one tries at once.
      cost: >-
        With one replica and no more quota, nothing serves from the old pod's stop until the new pod is ready, or until
        you roll back if it never is. A rollback does not undo what the upgrade's hooks have done to data.
      steps:
        - upgrade: {values: [no-surge.yaml], set: {message: three}}
        - expect: {log: serving three, of: Deployment/app}
        - *rolled-out

  - name: atomic
    role: attempt
    summary: --atomic rolls the stuck upgrade back, and the next try sticks in the same way
    addons: [storage]
    nodes: 1
    steps:
      - *install
      - *rolled-out
      - *hangs
      - *timed-out
      - expect: *locked
      - upgrade: {chart: naive, set: {message: two}, atomic: true, timeout: 5s}
      - *timed-out
      - expect: {release: "*", text: "revision 4, Rollback to 1"}
      - expect: {state: Deleted, of: Deployment/app, pod: 2}
      - *rolled-out
      - *hangs
      - *timed-out
      - symptom: {<<: *locked, pod: 3}
      - *old-stays

  - name: zero-unavailable
    role: attempt
    summary: maxUnavailable 0 with maxSurge 1, the usual advice for no downtime, only spells out the default
    addons: [storage]
    nodes: 1
    steps:
      - *install
      - *rolled-out
      - upgrade: {chart: no-surge, set: {message: two, maxSurge: 1, maxUnavailable: 0}, wait: true, timeout: 3s}
      - *timed-out
      - symptom: *locked
      - *old-stays

  # The API server's answer does not depend on pods, so this variant and the next have none.
  - name: recreate-null
    role: attempt
    summary: "The chart changes to Recreate with rollingUpdate: null, which under Helm 4 removes nothing"
    differs:
      note: Helm 3's patch removes the rollingUpdate that the server filled in. Helm 4's server-side apply leaves it.
      worksOn: 3
    steps:
      - install: {chart: naive, set: {replicas: 0}}
      - upgrade: {set: {replicas: 0}}
      - only: 4
        symptom: &forbidden
          helm: failed
          text: "spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'"
          within: 1s
      - only: 3
        expect: &recreates {read: present, of: Deployment/app, field: .spec.strategy, equals: '{"type":"Recreate"}'}

  - name: ways-to-recreate
    role: control
    summary: Helm 4 can change to Recreate after a release that states rollingUpdate, or with --server-side=false
    helm: 4
    steps:
      - install: {chart: naive, set: {replicas: 0}}
      - upgrade: {chart: no-surge, set: {replicas: 0}}
      - upgrade: {chart: recreate, set: {replicas: 0}}
      - expect: *recreates
      - install: {release: other, chart: naive, set: {replicas: 0}}
      - upgrade: {release: other, chart: recreate, set: {replicas: 0}, forceConflicts: true}
      - expect: *forbidden
      - upgrade: {release: other, chart: recreate, set: {replicas: 0}, clientSide: true}
      - expect: {<<: *recreates, of: Deployment/other}

  - name: no-surge
    role: fix
    recommended: true
    summary: maxSurge 0 and maxUnavailable 1, so that the old pod is stopped first
    tradeoff: >-
      The new pod can start while the old one is still stopping, so a program that does not lock its data needs
      Recreate or a ReadWriteOncePod claim. With one replica, Helm 3's --wait does not wait for the new pod, so follow
      it with kubectl rollout status.
    addons: [storage]
    nodes: 1
    differs:
      note: With one replica and maxUnavailable 1, Helm 3's --wait succeeds while no pod is ready.
    steps:
      - install: {}
      - &serves-one {expect: {log: serving one, of: Deployment/app}}
      - *rolled-out
    stages:
      upgrade:
        cost: Nothing serves from the old pod's stop until the new pod is ready, and the two can overlap on the volume.
        # The old pod has writes to finish until the file is removed, which makes the gap and the overlap certain.
        steps:
          - require: {exec: succeeded, of: Deployment/app, command: [touch, /data/writing]}
          - {upgrade: {set: {message: two}, wait: true}, only: 3}
          - {upgrade: {set: {message: two}}, only: 4}
        expect:
          - &gap {symptom: {<<: *old-stops, before: &new-ready {state: Ready, of: Deployment/app, pod: 2}}}
          - expect: {<<: *locked, before: *new-ready}
          - never: *new-ready
          - require: {exec: succeeded, of: Deployment/app, pod: 2, command: [rm, -f, /data/writing]}
          - expect: *new-ready
          - *serves-two
          - *rolled-out
      # The strategy is no part of the pod's template, so the pod that was stuck is the one that goes on to serve.
      from-naive:
        steps:
          - *install
          - *rolled-out
          - *hangs
          - *timed-out
          - expect: *locked
          - upgrade: {set: {message: two}}
        expect:
          - expect: {log: serving two, of: Deployment/app, pod: 2}
          - *rolled-out

  - name: recreate
    role: fix
    summary: The strategy is Recreate, so that no new pod is created until every old one has ended
    tradeoff: With several replicas, all of them stop at once.
    addons: [storage]
    nodes: 1
    differs:
      note: Helm 3 changes an existing Deployment to Recreate. Under Helm 4's server-side apply that is refused.
    steps:
      - install: {}
      - *serves-one
      - *rolled-out
    stages:
      upgrade:
        cost: Nothing serves from the old pod's stop until the new pod is ready.
        expect:
          - *gap
          - expect: {state: Exited, of: Deployment/app, pod: 1, before: {state: Created, of: Deployment/app, pod: 2}}
          - expect: {<<: *new-ready, measure: time with no pod}
          - *serves-two
          - *rolled-out
          - never: {log: /data is locked by app-}
      from-naive:
        cost: Helm 4's upgrade is refused until the Deployment's rollingUpdate has been removed, here by kubectl patch.
        steps:
          - *install
          - *rolled-out
          - *hangs
          - *timed-out
          - expect: *locked
          - {upgrade: {set: {message: two}}, only: 4}
          - {symptom: *forbidden, only: 4}
          - only: 4
            patch: {of: Deployment/app, with: '{"spec": {"strategy": {"type": "Recreate", "rollingUpdate": null}}}'}
          - upgrade: {set: {message: two}}
        expect:
          - expect: *recreates
          - expect: {log: serving two, of: Deployment/app, since: start}
          - *rolled-out

life:
  change: {message: two}
  changed: [*serves-two]
  original: [*serves-one]
  working: [*rolled-out]
