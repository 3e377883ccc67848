# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: hook-lifecycle
title: Objects that were made hooks are never updated, and never removed
story: >-
  To have them created early, a chart marks its ConfigMap and its ServiceAccount as pre-install hooks. The Deployment
  uses both. An upgrade with new settings succeeds and restarts the pod, which reads the old settings. After an
  uninstall both objects are still there.
cause: >-
  A hook is not part of the release's manifest, so upgrade, rollback and uninstall pass it by. Helm acts on it only
  at the events that it names, and then does not update it: by default it deletes the object and creates a new one.
labels: [catalogue, hooks]
rules: [unmanaged-dependency]
charts: ../../charts/hook-lifecycle

variants:
  - name: naive
    role: naive
    summary: The ConfigMap and the ServiceAccount are pre-install hooks
    steps:
      - &installed {install: {chart: naive}}
      - &ready {expect: {read: ready, of: Deployment/app}}
      - upgrade: {set: {message: two}}
      - symptom: {log: "message: one", of: Deployment/app, pod: 2, before: {log: "message: two"}}
      - expect: {read: present, of: ConfigMap/settings, field: .data.MESSAGE, equals: one, within: 1s}
      - uninstall: {}
      - symptom: {leftovers: some, equals: "ConfigMap/settings, ServiceAccount/app"}
      - *installed
      - *ready
    rescue:
      summary: >-
        To get the new settings in at once, edit the ConfigMap by hand and restart the pods. To mend the release, take
        the hook annotations off in the chart, and upgrade with those same settings. The objects lack Helm's marks of
        ownership, so that one upgrade needs --take-ownership.
      cost: >-
        The flag covers every object of the chart, even one of another release, so give it only this once. From then
        on an uninstall deletes the former hooks too, and so does a rollback to a revision in which they were hooks.
      steps:
        - &adopt {upgrade: {chart: ordinary, takeOwnership: true, set: {message: two}}}
        - expect: {log: "message: two"}
        - *ready

  - name: pre-upgrade
    role: attempt
    summary: Both are pre-upgrade hooks too, so each upgrade replaces the ServiceAccount under the running pod
    title: After an upgrade, a running pod is locked out of the API server
    story: >-
      A ServiceAccount is a pre-install and pre-upgrade hook. An upgrade that leaves the pod running succeeds. Some
      seconds later, every request of that pod to the API server is refused.
    cause: >-
      Helm does not update a hook. By default it deletes the object and creates a new one. The running pod's token
      belongs to the ServiceAccount that was deleted, and the new one of the same name does not make it valid again.
    remedy: Take the hook annotations off. Helm sends ServiceAccounts and ConfigMaps before Deployments anyway.
    tradeoff: An existing release needs --take-ownership for one upgrade.
    steps:
      - install: {}
      - &signed-in
        expect:
          exec: succeeded
          of: Deployment/app
          command: &whoami [kubectl, auth, whoami, -o, "jsonpath={.status.userInfo.username}"]
          equals: system:serviceaccount:${namespace}:app
      - upgrade: {}
      - expect: {state: Deleted, of: ServiceAccount/app}
      - expect: {state: Created, of: ServiceAccount/app}
      # The API server remembers a good token for some seconds.
      - symptom: {exec: failed, of: Deployment/app, command: *whoami, text: You must be logged in to the server (Unauthorized)}
    rescue:
      summary: >-
        Restart the pods that use the account, since a new pod gets a valid token. That lasts until the next upgrade.
        To end it, take the hook annotations off in the chart, and upgrade once with --take-ownership. Pods that are
        still locked out must be replaced, by that upgrade or by a restart.
      cost: >-
        The flag covers every object of the chart, even one of another release, so give it only this once. From then
        on an uninstall deletes the former hooks too, and so does a rollback to a revision in which they were hooks.
      steps:
        - *adopt
        - expect: {log: "message: two"}
        - *ready
        - *signed-in

  - name: claim-hook
    role: naive
    summary: A PersistentVolumeClaim is a pre-install and pre-upgrade hook, so an upgrade deletes it
    title: A claim that is a hook is deleted by the first upgrade, with its data
    story: >-
      A PersistentVolumeClaim is a pre-install and pre-upgrade hook. After an upgrade it is Terminating, and the
      application goes on serving. When the pod is next replaced the claim goes, and the new pod cannot be scheduled.
    cause: >-
      Helm does not update a hook. By default it deletes the object and creates a new one, and
      helm.sh/resource-policy: keep does not stop that. Kubernetes puts the deletion off while a pod uses the claim,
      so the loss comes later than its cause.
    remedy: >-
      Take the annotation helm.sh/hook off the claim, and leave helm.sh/resource-policy: keep on it. Helm sends claims
      before workloads anyway.
    tradeoff: >-
      Where the hook's claim exists and is not Terminating, do not delete it: adopt it, with --take-ownership for one
      upgrade. With the keep policy, an uninstall leaves the claim behind.
    rules: [unmanaged-dependency]
    addons: [storage]
    differs:
      note: >-
        Helm 3 waits for the claim to go, and times out. Without --wait, Helm 4 does not wait, and reports success.
        Under both the claim goes when its pod does.
    steps:
      - install: {}
      - *ready
      - {upgrade: {timeout: 3s}, only: 3}
      - {expect: {helm: failed, text: pre-upgrade hooks failed, within: 1s}, only: 3}
      - {upgrade: {}, only: 4}
      - symptom: {state: Deleting, of: PersistentVolumeClaim/data, text: kubernetes.io/pvc-protection}
      - delete: {of: Deployment/app, pod: 1}
      - symptom: {state: Deleted, of: PersistentVolumeClaim/data}
      - expect: {state: Unschedulable, of: Deployment/app, pod: 2, text: persistentvolumeclaim "data"}
    rescue:
      summary: >-
        If the claim is still Terminating, stop no pod yet. First set persistentVolumeReclaimPolicy to Retain on its
        PersistentVolume, then copy the data out through the pod, and check the copy. Only then delete the pods that
        use the claim, so that it goes. Once it has gone, remove the uid from the volume's spec.claimRef, which keeps
        the volume for the next claim of that name. Last, upgrade to a chart in which the claim is no hook.
      cost: >-
        The deletion cannot be taken back, and the application is down from when its pods stop until the upgrade.
        Under the reclaim policy Delete, the volume and its data are DELETED with the claim. Unless it gets the old
        volume, the new claim is EMPTY, and the data must come from your copy or from a backup.
      steps:
        - &no-hook {upgrade: {chart: claim-ordinary}}
        - *ready
      afterwards:
        - *no-hook
        - never: {request: delete, of: PersistentVolumeClaim/data}

  - name: ordinary
    role: fix
    recommended: true
    summary: The ConfigMap and the ServiceAccount are not hooks, and Helm sends them before the Deployment anyway
    steps:
      - install: {}
      - &one {expect: {log: "message: one"}}
      - *signed-in
    stages:
      from-naive:
        cost: The hooks' objects lack Helm's ownership marks, so the first upgrade needs --take-ownership.
        steps:
          - *installed
          - *ready
          - upgrade: {}
          - symptom: {helm: failed, text: "cannot be imported into the current release: invalid ownership metadata", within: 1s}
          - upgrade: {takeOwnership: true, set: {message: two}}
          - &two {expect: {log: "message: two"}}
          - *ready
          - *signed-in
          - never: {state: Deleted, of: ServiceAccount/app, since: start}
          - uninstall: {}
        expect:
          - expect: {leftovers: none}

life:
  naive: [*installed, *ready]
  change: {message: two}
  changed: [*two]
  original: [*one]
  working:
    - *ready
    - *signed-in
    - never: {state: Deleted, of: ServiceAccount/app}
