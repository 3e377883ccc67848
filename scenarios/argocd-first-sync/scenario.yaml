# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: argocd-first-sync
title: A pre-upgrade hook that is safe under Helm blocks Argo CD's first sync
story: >-
  A chart runs its migration as a pre-upgrade hook, under the application's ServiceAccount. With Helm it has worked for
  years. Deployed to a new cluster by Argo CD, the Application stays at Syncing for ever, with a Job that has no pod.
cause: >-
  Helm runs a pre-upgrade hook only when the release exists, and so its ServiceAccount does. Argo CD knows no difference
  between an install and an upgrade. It takes the hook for a PreSync hook, runs it on the first sync too, and waits for
  it, by default with no timeout, before it sends the ServiceAccount.
labels: [catalogue, hooks, gitops]
rules: [hook-needs-resource]
charts: ../../charts/argocd-first-sync

variants:
  - name: naive
    role: naive
    summary: Argo CD syncs a chart whose pre-upgrade Job runs under an ordinary ServiceAccount
    deployers: [argocd]
    steps:
      - install: {chart: naive, background: true}
      - &no-account
        symptom:
          event: FailedCreate
          of: Job/migrate
          text: serviceaccount "app" not found
          before: {state: Created, of: ServiceAccount/app}
      - expect: {state: Syncing, of: Application/demo, text: waiting for completion of hook}
      - never: {request: "*", of: ServiceAccount/app, for: 3s}
    rescue:
      summary: >-
        In the chart, make the Job a Sync hook of Argo CD's, in a wave after the objects that it needs and before the
        workloads that need it. Commit that, end the sync that hangs with argocd app terminate-op, since it does not
        give way to a new commit, and sync again. If you cannot change the chart, end the sync, sync only the object
        that the Job lacks, and then sync everything.
      cost: >-
        Either way the Job runs on a first install, which it never did under Helm, so it must cope with an empty
        database.
      steps:
        - upgrade: {chart: sync-hook}
        - expect: {state: Complete, of: Job/migrate}
        - expect: {read: ready, of: Deployment/app}

  - name: helm
    role: control
    summary: The same chart under Helm and under Flux, which run the hook only before an upgrade
    deployers: [helm, flux]
    steps:
      - install: {chart: naive}
      - never: {request: create, of: Job/migrate}
      - upgrade: {chart: naive, set: {message: two}}
      - &migrated {expect: {state: Complete, of: Job/migrate}}

  - name: sync-hook
    role: fix
    recommended: true
    summary: For Argo CD the Job is a Sync hook, in a wave between the ServiceAccount and the Deployment
    tradeoff: The migration runs on every sync, the first included, so it must cope with an empty database.
    deployers: [argocd]
    steps:
      - install: {}
      - expect: {state: Complete, of: Job/migrate, before: {state: Created, of: Deployment/app}}
      - expect: {read: ready, of: Deployment/app}
    stages:
      from-naive:
        cost: The sync that hangs does not give way to a new commit. Someone has to end it first.
        steps:
          - install: {chart: naive, background: true}
          - *no-account
          - expect: {state: Syncing, of: Application/demo, text: waiting for}
          - upgrade: {}
        expect: [*migrated, {expect: {read: ready, of: Deployment/app}}]

life:
  change: {message: two}
  changed:
    - expect: {log: "message: two", of: Deployment/app}
  original:
    - expect: {log: "message: one", of: Deployment/app}
  working:
    - expect: {read: ready, of: Deployment/app}
