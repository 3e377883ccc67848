# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: moved-into-hook
title: A PersistentVolumeClaim becomes a hook, and the upgrade deletes it with its data
story: >-
  Version 2 of a chart marks its PersistentVolumeClaim as a pre-install hook, to have it created earlier. The upgrade
  succeeds and the application goes on serving. When its pod is next replaced, the new one finds no claim. A rollback
  brings the claim back, empty.
cause: >-
  A hook is not part of the release's manifest, and an upgrade deletes whatever was in the old manifest and is not in
  the new one. Kubernetes puts off the deletion of a claim while a pod uses it, so the loss comes later than its cause.
labels: [catalogue, upgrade]
rules: [deleted-on-upgrade]
charts: ../../charts/moved-into-hook
addons: [storage]

variants:
  - name: naive
    role: naive
    summary: The claim is ordinary in version 1 and a hook in version 2
    steps:
      - &installed {install: {chart: naive}}
      - &write {require: {exec: succeeded, of: Deployment/app, command: [sh, -c, echo 42 > /data/orders]}}
      - upgrade: {chart: naive-v2}
      - &doomed
        symptom: {state: Deleting, of: PersistentVolumeClaim/data, text: kubernetes.io/pvc-protection, within: 30s}
      - expect: {release: deployed, text: revision 2}
      - &intact {expect: {exec: succeeded, of: Deployment/app, command: [cat, /data/orders], equals: "42"}}
      - &restart {delete: {of: Deployment/app, pod: 1}}
      - expect: {state: Deleted, of: PersistentVolumeClaim/data}
      - expect: {state: Unschedulable, of: Deployment/app, pod: 2, text: persistentvolumeclaim "data"}
      - rollback: {}
      - symptom: {log: "orders: none", of: Deployment/app, pod: 2, before: {log: "orders: 42"}}
    rescue:
      summary: >-
        If the claim is still Terminating, stop no pod yet. First set persistentVolumeReclaimPolicy to Retain on its
        PersistentVolume, then copy the data out through the pod, and check the copy. Only then delete the pods that
        use the claim, so that it goes. Once it has gone, remove the uid from the volume's spec.claimRef, which keeps
        the volume for the next claim of that name. Last, upgrade to a chart in which the claim is no hook, or roll
        back to the last revision in which it was none.
      cost: >-
        The deletion cannot be taken back, not even by a rollback, and the application is down from when its pods stop
        until there is a new claim. Under the reclaim policy Delete, the volume and its data are DELETED with the
        claim. Unless it gets the old volume, the new claim is EMPTY, and the data must come from your copy or from a
        backup.

  - name: keep-too-late
    role: attempt
    summary: The claim gets helm.sh/resource-policy keep in the same version as the hook, too late for the live claim
    steps:
      - *installed
      - *write
      - upgrade: {chart: kept-hook}
      - *doomed

  - name: keep-then-hook
    role: attempt
    summary: A kept claim survives becoming a hook, but the next install deletes it to make way for the hook
    steps:
      - install: {chart: keep}
      - *write
      - upgrade: {chart: kept-hook}
      - uninstall: {}
      - &spared {never: {request: delete, of: PersistentVolumeClaim/data, since: start}}
      - install: {chart: kept-hook}
      - symptom: {state: Deleted, of: PersistentVolumeClaim/data, before: {log: "orders: 42"}}

  - name: keep
    role: fix
    recommended: true
    summary: The claim stays ordinary and has helm.sh/resource-policy keep, so it outlives even an upgrade to version 2
    tradeoff: >-
      An installed release needs an upgrade of its own to gain the policy, before any version that makes the claim a
      hook or drops it, and no user may skip that upgrade.
    steps:
      - install: {}
      - *write
      - upgrade: {chart: naive-v2}
      - *restart
      - &found {expect: {log: "orders: 42", of: Deployment/app, pod: 2}}
      - upgrade: {}
      - *spared
    stages:
      from-naive:
        steps: [*installed, *write, {upgrade: {}}, {upgrade: {chart: naive-v2}}, *restart]
        expect: [*found, *spared]
      uninstall:
        cost: Uninstall leaves the claim and its volume, until someone deletes them or a new install takes them up.
        expect:
          - symptom: {leftovers: some, equals: PersistentVolumeClaim/data}

life:
  naive: [*installed, *write]
  change: {message: two}
  changed:
    - expect: {log: "message: two"}
  original:
    - expect: {log: "message: one"}
  working:
    - expect: {read: ready, of: Deployment/app}
    - *intact
    - *spared
