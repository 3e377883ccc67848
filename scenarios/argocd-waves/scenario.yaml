# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: argocd-waves
title: A sync wave waits for a Deployment that needs an object of the next wave
story: >-
  Someone gives a ConfigMap the sync wave 1, meaning "first". Helm installs the chart as before. Argo CD's first sync
  never ends, the pod says that the ConfigMap is not found, and Argo CD shows that ConfigMap as missing.
cause: >-
  An object with no wave is in wave 0, which comes before wave 1. Argo CD sends a wave only when the one before is
  healthy, and by default has no timeout. The Deployment waits for the ConfigMap, and the ConfigMap for the Deployment.
labels: [catalogue, ordering, gitops]
rules: [wave-deadlock]
charts: ../../charts/argocd-waves

variants:
  - name: naive
    role: naive
    summary: The Deployment has no wave, and its ConfigMap is in wave 1
    deployers: [argocd]
    steps:
      - install: {background: true}
      - &not-found
        symptom:
          state: CreateContainerConfigError
          of: Deployment/app
          text: configmap "settings" not found
          before: {state: Created, of: ConfigMap/settings}
      - expect: {state: Syncing, of: Application/demo, text: waiting for healthy state of apps/Deployment/app}
      - never: {request: "*", of: ConfigMap/settings, for: 3s}
    rescue:
      summary: >-
        Change the annotations argocd.argoproj.io/sync-wave so that the object that the pod lacks is in the workload's
        wave or an earlier one. Commit that, end the sync that hangs with argocd app terminate-op, since it does not
        give way to a new commit, and sync again. If you cannot change the chart, end the sync, sync only the missing
        object, and then sync everything.
      steps:
        - upgrade: {chart: in-order}
        - expect: {read: ready, of: Deployment/app}

  - name: early-claim
    role: naive
    summary: A claim is in a wave before its pod, and its storage class binds it only for a pod
    title: A claim in an early sync wave is never bound, and the sync never ends
    story: >-
      Someone puts a PersistentVolumeClaim into an early wave, so that storage comes first. Argo CD's sync waits for
      the claim for ever. The claim is Pending, and there is no pod.
    cause: >-
      Argo CD sends a wave only when the one before is healthy, and a claim is healthy only when it is bound. Most
      storage classes have volumeBindingMode WaitForFirstConsumer, and bind a claim only for a pod. That pod is in the
      next wave.
    remedy: >-
      Put the claim into the wave of the workload that mounts it. If that has no sync-wave annotation, take the claim's
      away too.
    tradeoff: A claim that cannot be bound now shows only when its pod waits for it.
    addons: [storage]
    deployers: [argocd]
    steps:
      - install: {background: true}
      - symptom: {event: WaitForFirstConsumer, of: PersistentVolumeClaim/data, before: {state: Created, of: Deployment/app}}
      - expect: {state: Syncing, of: Application/demo, text: waiting for healthy state of /PersistentVolumeClaim/data}
      - never: {request: "*", of: Deployment/app, for: 3s}
    rescue:
      summary: >-
        Give the claim the same argocd.argoproj.io/sync-wave as the workload that mounts it, or none if that has none.
        Commit that, end the sync that hangs with argocd app terminate-op, since it does not give way to a new commit,
        and sync again. The claim has no volume yet, so no data is at risk.
      steps:
        - upgrade: {chart: claim-with-pod}
        - expect: {read: ready, of: Deployment/app}

  - name: helm
    role: control
    summary: The same chart under Helm, which takes no heed of waves
    steps:
      - install: {chart: naive}
      - &runs {expect: {log: "message: one", of: Deployment/app}}

  - name: in-order
    role: fix
    recommended: true
    summary: The Deployment is in a later wave than its ConfigMap
    tradeoff: Each wave adds a pause of two seconds to a sync.
    deployers: [argocd]
    steps:
      - install: {}
      - *runs
      - never: {state: CreateContainerConfigError}
    stages:
      from-naive:
        cost: The sync that hangs does not give way to a new commit. Someone has to end it first.
        steps:
          - install: {chart: naive, background: true}
          - *not-found
          - expect: {state: Syncing, of: Application/demo, text: waiting for}
          - upgrade: {}
        expect: [{expect: {read: ready, of: Deployment/app}}]

life:
  change: {message: two}
  changed:
    - expect: {log: "message: two", of: Deployment/app}
  original:
    - expect: {log: "message: one", of: Deployment/app}
  working:
    - expect: {read: ready, of: Deployment/app}
