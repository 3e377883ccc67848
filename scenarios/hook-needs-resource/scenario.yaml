# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: hook-needs-resource
title: A hook's pod needs a ServiceAccount that Helm has not created yet
story: >-
  A chart has a Deployment, its ServiceAccount, and a migration Job that runs under the same account as a pre-install
  hook. The install hangs until its timeout. The Job is there, but it has no pod, and so no log.
cause: >-
  Helm waits for every pre-install hook to finish before it sends any ordinary object, whatever its kind. The Job
  waits for the ServiceAccount, and the ServiceAccount for the Job. Likewise a pre-upgrade hook sees only the objects
  of the previous revision, and a post-delete hook sees none.
labels: [catalogue, hooks]
rules: [hook-needs-resource]
charts: ../../charts/hook-needs-resource

variants:
  - name: naive
    role: naive
    summary: The pre-install Job runs under an ordinary ServiceAccount
    steps:
      - &stuck {install: {chart: naive, timeout: 3s}}
      - symptom:
          event: FailedCreate
          of: Job/migrate
          text: &no-account 'error looking up service account ${namespace}/app: serviceaccount "app" not found'
          before: {state: Created, of: ServiceAccount/app}
      - &failed {expect: {helm: failed, text: failed pre-install, within: 1s}}
      - never: {request: create, of: ServiceAccount/app}

  - name: upgrade-only
    role: attempt
    summary: The Job runs only before upgrades, which works until it needs a Secret that is new in that upgrade
    steps:
      - install: {}
      - upgrade: {chart: upgrade-only-v2, timeout: 3s}
      - symptom:
          state: CreateContainerConfigError
          of: Job/migrate
          text: secret "database" not found
          before: {state: Created, of: Secret/database}
      - expect: {helm: failed, text: pre-upgrade hooks failed, within: 1s}

  - name: post-delete
    role: attempt
    summary: A post-delete Job runs under the ServiceAccount that uninstall has just removed
    steps:
      - install: {}
      - uninstall: {timeout: 3s}
      - symptom: {event: FailedCreate, of: Job/clean-up, text: *no-account, before: {state: Complete, of: Job/clean-up}}
      - expect: {helm: failed, within: 1s}
      - expect: {leftovers: some, equals: Job/clean-up}

  - name: order-by-name
    role: naive
    summary: The Job and its ServiceAccount are hooks of equal weight, so the release's name decides which is first
    steps:
      # demo-hook sorts before migrate, and shop-hook after it.
      - install: {}
      - expect: {state: Complete, of: Job/migrate}
      - expect: {read: absent, of: Job/migrate}
      - install: {release: shop, timeout: 3s}
      - symptom:
          event: FailedCreate
          of: Job/migrate
          text: serviceaccount "shop-hook" not found
          before: {state: Created, of: ServiceAccount/shop-hook}
      - *failed
      - upgrade: {release: shop, set: {accountWeight: -1}}
      - expect: {state: Complete, of: Job/migrate}

  - name: hook-copy
    role: fix
    recommended: true
    summary: The Job has a ServiceAccount of its own, a hook with a lower weight
    tradeoff: The Job's ServiceAccount is a second object, under another name, to keep in step with the application's.
    steps:
      - install: {}
      - &migrated {expect: {state: Complete, of: Job/migrate}}
      - &ready {expect: {read: ready, of: Deployment/app}}
      - &copy-gone {expect: {read: absent, of: ServiceAccount/app-hook}}
      - never: {event: FailedCreate, of: Job/migrate}

life:
  naive: [*stuck, *failed]
  change: {message: two}
  changed:
    - *migrated
    - expect: {log: "message: two"}
  original:
    - expect: {log: "message: one"}
  working:
    - *ready
    - *copy-gone
    - never: {state: Deleted, of: ServiceAccount/app}
