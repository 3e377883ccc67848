# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: immutable-field
title: A new version changes a selector and a Job's template, and the upgrade is refused
story: >-
  A chart has a Deployment and a migration Job. It installs well. The next version changes nothing but Chart.yaml,
  and the upgrade fails twice over with "field is immutable".
cause: >-
  The version is a label in the Deployment's selector, and is also part of the Job's command. Kubernetes lets neither
  a selector nor a Job's template change. Helm patches an object whose name stays the same, and never recreates it.
labels: [catalogue, upgrade]
rules: [immutable-field]
charts: ../../charts/immutable-field

variants:
  - name: naive
    role: naive
    summary: The version is in the selector, and the Job has a fixed name
    steps:
      - &install {install: {chart: naive}}
      - &harmful {upgrade: {chart: naive-v2}}
      - symptom: &selector
          helm: failed
          text: 'Deployment.apps "app" is invalid: spec.selector: Invalid value: *field is immutable'
          within: 1s
      - symptom:
          helm: failed
          text: 'Job.batch "migrate" is invalid: spec.template: Invalid value: *field is immutable'
          within: 1s
      - expect: {release: failed, text: revision 2}
    rescue:
      summary: >-
        The refused objects are as they were, though others may have been upgraded. To go back, roll back to the last
        revision that helm history shows as deployed. To go forward, first take the version out of the chart's
        selector and give the Job a new name, as shown below. Then delete the Deployment with --cascade=orphan, which
        leaves its pods running, and upgrade. The new Deployment adopts the old pods, and replaces them as in any
        rollout.
      cost: >-
        A rollback DELETES what the failed revision has added, a new claim too. Going forward runs the Job again. Old
        pods are adopted only if they have every label of the new selector; otherwise delete their ReplicaSet by hand,
        once the new pods are ready.
      steps:
        - &orphan {delete: {of: Deployment/app, orphan: true}}
        - upgrade: {chart: stable-v2}
        - expect: {log: migrated to 2.0.0}
        - expect: {read: ready, of: Deployment/app}

  - name: more-fields
    role: naive
    summary: >-
      New values change a Job's completions, a Service's address, an immutable ConfigMap, a StorageClass's binding mode
      and the size of a claim, downwards
    title: An upgrade changes a Service's address, a claim's size or another field that cannot change
    story: >-
      New values make a Service headless, shrink a claim, and change a Job's completions, an immutable ConfigMap and a
      StorageClass. The upgrade fails with an error for each.
    cause: >-
      Kubernetes lets none of these fields change once the object exists, except that a claim may grow if its
      StorageClass allows that. Helm patches an object whose name stays the same, and never recreates it.
    remedy: >-
      Give an object a new name along with such a change, so that Helm creates that one and deletes the old. To allow
      that, end metadata.name with a value in the template of each such object; this chart calls that value suffix. A
      claim holds data, so it keeps its name, and never gets a smaller size.
    tradeoff: >-
      Whatever refers to a renamed object must follow, except that an existing claim cannot change its
      storageClassName.
    addons: [storage]
    steps:
      - install: {}
      - require: {read: ready, of: PersistentVolumeClaim/data}
      - upgrade: {values: [more-fields.yaml]}
      - symptom:
          helm: failed
          text: 'Job.batch "seed" is invalid: spec.completions: Invalid value: 2: field is immutable'
          within: 1s
      - symptom:
          helm: failed
          text: 'Service "app" is invalid: spec.clusterIPs[0]: Invalid value: *may not change once set'
          within: 1s
      - symptom:
          helm: failed
          text: 'ConfigMap "settings" is invalid: data: Forbidden: field is immutable when `immutable` is set'
          within: 1s
      - symptom:
          helm: failed
          text: '"immutable-field-archive" is invalid: volumeBindingMode: Invalid value: *field is immutable'
          within: 1s
      - symptom:
          helm: failed
          text: '"data" is invalid: spec.resources.requests.storage: Forbidden: field can not be less than'
          within: 1s
    rescue:
      summary: >-
        The refused objects are as they were, though others may have been upgraded. The safest way out is to put the
        old values back and upgrade again. If you need the change, give each refused object but the claim a new name,
        and upgrade with the claim at its old size. Below, the example chart's own value suffix does that renaming.
      cost: >-
        A renamed Service loses its old name and its address, and a renamed Job runs again. Existing claims keep the
        old name of a renamed StorageClass. Do not rename the claim: that DELETES it, with the data. Beware of
        fullnameOverride and nameOverride, which usually rename the claim too.
      steps:
        - upgrade: {values: [more-fields.yaml], set: {suffix: -v2, size: 2Gi}}
        - expect: {release: deployed, text: revision 3}
        - expect: {read: present, of: Service/app-v2, field: .spec.clusterIP, equals: None}
        - expect: {read: absent, of: Service/app}

  - name: force
    role: attempt
    summary: With --force Helm sends each object whole, as an update that is refused in the same way
    differs: {note: "Helm 4 calls the flag --force-replace, and refuses it unless --server-side=false is given too."}
    steps:
      - *install
      # A replacement is also refused if a controller writes a status meanwhile, so both must have come to rest.
      - require: {read: ready, of: Deployment/app}
      - require: {read: ready, of: Job/migrate}
      - {upgrade: {chart: naive-v2, force: true}, only: 4}
      - {expect: {helm: failed, text: cannot use server-side apply and force replace together, within: 1s}, only: 4}
      - upgrade: {chart: naive-v2, force: true, clientSide: true}
      - symptom: *selector
      - expect: {helm: failed, text: 'failed to replace object: Job.batch "migrate" is invalid', within: 1s}
      - never: {request: delete}

  - name: stable
    role: fix
    recommended: true
    summary: The selector has only labels that never change, and the Job's name includes the release's revision
    tradeoff: >-
      A rollback runs the earlier revision's Job again. Taking the version out of the selector is also a change that
      Kubernetes refuses, so to move a naive release over, delete its Deployment with kubectl delete --cascade=orphan,
      which keeps the pod running, and then upgrade.
    steps:
      - install: {}
      - &upgrade {upgrade: {chart: stable-v2}}
      - &migrated {expect: {log: migrated to 2.0.0}}
      - &rolled-out {expect: {read: ready, of: Deployment/app}}
    stages:
      upgrade:
        cost: The Job runs again on every upgrade, whether or not it changed, so it must be safe to repeat.
        expect:
          - expect: {log: serving two, of: Deployment/app}
          - symptom: {log: migrated to 2.0.0, of: Job/migrate-3}
          - expect: {read: absent, of: Job/migrate-2}
          - *rolled-out
      # Taking the version out of the selector is itself a change of the selector. So the Deployment is deleted
      # without its pods, and the new one adopts them and rolls them over.
      from-naive:
        steps:
          - *install
          - *rolled-out
          - *harmful
          - expect: *selector
          - *upgrade
          - expect: *selector
          - *orphan
          - *upgrade
        expect:
          - expect: {state: Ready, of: Deployment/app, pod: 2, since: start, before: {state: Deleting, of: Deployment/app, pod: 1}}
          - expect: {state: Deleting, of: Deployment/app, pod: 1}
          - expect: {log: migrated to 2.0.0, of: Job/migrate-4}
          - *rolled-out

life:
  change: {message: two}
  original:
    - expect: {log: serving one, of: Deployment/app}
  working: [*migrated, *rolled-out]
