# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: hook-needs-resource
title: A hook's pod needs a ServiceAccount that Helm has not created yet
story: >-
  A chart has a Deployment, its ServiceAccount, and a migration Job that runs under the same account as a pre-install
  hook. The install hangs until its timeout. The Job is there, but it has no pod, and so no log.
cause: >-
  Helm waits for every pre-install hook to finish before it sends any ordinary object, whatever its kind. The Job
  waits for the ServiceAccount, and the ServiceAccount for the Job.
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
    rescue:
      summary: >-
        Delete the stuck Job, which has not run and would start by itself once the account exists. Give the hook a
        ServiceAccount of its own in the chart, as shown below. Upgrade the failed release to the repaired chart. That
        runs the Job only if it is a pre-upgrade hook too, as here; if it is not, uninstall the release and install it
        again.
      steps:
        - upgrade: {chart: hook-copy}
        - expect: {state: Complete, of: Job/migrate}
        - expect: {read: ready, of: Deployment/app}

  - name: upgrade-only
    role: attempt
    summary: The Job runs only before upgrades, which works until it needs a Secret that is new in that upgrade
    title: A pre-upgrade hook needs a Secret that is new in the same upgrade
    story: >-
      Version 2 of a chart adds a Secret, and its migration reads it. A new install works. Every upgrade from version
      1 times out, and the migration's pod never starts.
    cause: >-
      Helm waits for every pre-upgrade hook before it sends any ordinary object. The hook therefore sees only the
      objects of the previous revision, and the Secret is not among them.
    remedy: >-
      Give the hook a copy of the Secret, under another name, as a pre-upgrade hook with a lower weight than the Job.
      Have the Job read that copy.
    tradeoff: >-
      The copy is a second object to keep in step with the first. A value that each template draws at random would
      differ between the two.
    steps:
      - install: {}
      - upgrade: {chart: upgrade-only-v2, timeout: 3s}
      - symptom:
          state: CreateContainerConfigError
          of: Job/migrate
          text: secret "database" not found
          before: {state: Created, of: Secret/database}
      - expect: {helm: failed, text: pre-upgrade hooks failed, within: 1s}
    rescue:
      summary: >-
        The old version still runs, since the upgrade has sent nothing but hooks. Delete the stuck Job, which has not
        run and would start by itself once the Secret exists. Then give the hook its own copy of the Secret in the
        chart, and upgrade again. If you only need the status deployed for now, roll back to the last revision that
        helm history shows as deployed.
      steps:
        - upgrade: {chart: upgrade-only-copy}
        - expect: {state: Complete, of: Job/migrate}
        - expect: {release: deployed}

  - name: post-delete
    role: attempt
    summary: A post-delete Job runs under the ServiceAccount that uninstall has just removed
    title: A post-delete hook needs a ServiceAccount that the uninstall has removed
    story: >-
      helm uninstall hangs until its timeout, and fails. The release is gone all the same. Its clean-up Job is left,
      with no pod.
    cause: >-
      Helm runs post-delete hooks after it has deleted every ordinary object. The Job's ServiceAccount is one of
      those, so the API server refuses the Job's pod.
    remedy: >-
      Give the hook a ServiceAccount of its own, under another name, as a post-delete hook with a lower weight than
      the Job. Any Role and RoleBinding that the Job needs must be such hooks too.
    tradeoff: The account is a second object to keep in step with the application's.
    steps:
      - install: {}
      - uninstall: {timeout: 3s}
      - symptom: {event: FailedCreate, of: Job/clean-up, text: *no-account, before: {state: Complete, of: Job/clean-up}}
      - expect: {helm: failed, within: 1s}
      - expect: {leftovers: some, equals: Job/clean-up}
    rescue:
      summary: >-
        The release is gone, so there is nothing to uninstall again. Note from the Job's spec what it was meant to do.
        Then delete the Job, or it runs as soon as a new install brings the account back, and cleans up under the new
        release.
      cost: The clean-up has not run, so you must do its work by hand.
      steps:
        - delete: {of: Job/clean-up}
        - expect: {leftovers: none}
      afterwards:
        - install: {chart: post-delete-copy}
        - uninstall: {}
        - expect: {state: Complete, of: Job/clean-up}

  - name: order-by-name
    role: naive
    summary: The Job and its ServiceAccount are hooks of equal weight, so the release's name decides which is first
    title: A chart installs under one release name, and its hook hangs under another
    story: >-
      A chart's migration and its ServiceAccount are both hooks. The release demo installs. The release shop hangs
      until its timeout, with a Job that has no pod.
    cause: >-
      Helm runs hooks of equal weight in the order of their names, whatever their kinds. The account is named after
      the release. demo-hook sorts before migrate, and shop-hook after it, so there Helm waits for the Job before it
      sends the account.
    remedy: Give the account a lower helm.sh/hook-weight than the Job. A hook that states none has the weight 0.
    tradeoff: Every object that the Job comes to need must get such a weight too.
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
    rescue:
      summary: >-
        Delete the stuck Job, which has not run and would start by itself once the account exists. Give the account a
        lower hook weight than the Job in the chart. Upgrade the failed release to the repaired chart. That runs the
        Job only if it is a pre-upgrade hook too, as here; if it is not, uninstall the release and install it again.
      steps:
        - upgrade: {release: shop, chart: weighted}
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
