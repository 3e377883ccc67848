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
        If the claim is still Terminating, stop no pod: the data can be read for as long as one uses it. Copy it out,
        and keep the volume too. Once the claim has gone, only a backup or that volume has the data.
      cost: A rollback brings back a claim of that name which is EMPTY.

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
