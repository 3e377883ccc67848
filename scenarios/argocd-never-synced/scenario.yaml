# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: argocd-never-synced
title: Argo CD syncs with success, and the Application stays OutOfSync
story: >-
  A chart has a custom resource with a list of backends, and leaves their weight to the CRD's default. Every sync
  succeeds. The Application is OutOfSync again at once, although nobody has changed anything.
cause: >-
  The API server fills the default into the list's item. With the sync option ServerSideApply=true, Argo CD takes a
  list that has no merge key as one value, and so finds a field too many in it.
labels: [catalogue, gitops, crds]
rules: [never-synced]
charts: ../../charts/argocd-never-synced

variants:
  - name: naive
    role: naive
    summary: The list's item leaves weight to the CRD's default
    deployers: [argocd]
    steps:
      - &crd {apply: {file: crd.yaml}}
      - &install {install: {chart: naive}}
      - &filled {expect: {read: present, of: Path/web, field: ".spec.backends[0].weight", equals: "1"}}
      - symptom: {read: present, of: Application/demo, field: .status.sync.status, equals: OutOfSync}
      - never: {state: Synced, of: Application/demo, for: 5s}
    rescue:
      summary: >-
        Nothing is broken, and the application runs as it should. Look in the Application's diff for the fields that the
        live object has and the manifest lacks. Write them into the template with their live values, commit that, and
        sync.
      steps:
        - upgrade: {chart: explicit}
        - expect: {read: present, of: Application/demo, field: .status.sync.status, equals: Synced}

  - name: client-side
    role: control
    summary: The same list, without the sync option
    deployers: [argocd]
    steps:
      - *crd
      - install: {chart: naive, set: {serverSide: false}}
      - *filled
      - &synced {expect: {read: present, of: Application/demo, field: .status.sync.status, equals: Synced}}

  - name: explicit
    role: fix
    recommended: true
    summary: The manifest states the default
    tradeoff: The chart repeats the CRD's defaults, and must follow when a new version of the CRD adds one.
    deployers: [argocd]
    steps:
      - *crd
      - install: {}
      - *synced

life:
  naive: [*crd, *install, *filled]
  change: {backend: two}
  changed: [{expect: {read: present, of: Path/web, field: ".spec.backends[0].name", equals: two}}]
  original: [{expect: {read: present, of: Path/web, field: ".spec.backends[0].name", equals: one}}]
  working: [*filled, *synced]
