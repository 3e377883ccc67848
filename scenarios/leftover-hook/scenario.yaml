# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: leftover-hook
title: A hook's Job fails once, and then blocks every later upgrade
story: >-
  A migration runs as a pre-upgrade hook, and fails because the database is down. The database comes back, and the
  upgrade still fails, without running the migration. Helm 3 says that the Job already exists. Helm 4 reports the old
  failure as if it were new.
cause: >-
  The Job's delete policy is hook-succeeded. To name any policy is to give up the default, before-hook-creation, so
  nothing removes a Job that has failed. Helm 3 cannot create another of that name. Helm 4 applies the manifest to the
  old Job, which does not run again.
labels: [catalogue, hooks]
rules: [leftover-hook, quota-needs-resources]
charts: ../../charts/leftover-hook

variants:
  - name: naive
    role: naive
    summary: The Job is deleted only when it succeeds
    differs: &differs
      note: Helm 3 fails with "already exists". Helm 4 reads the old Job's result, and reports that it has failed.
    steps:
      - &install {install: {chart: naive}}
      - &upgrade {upgrade: {chart: naive, set: {schema: 2}}}
      - &failed {expect: {helm: failed, text: pre-upgrade hooks failed, within: 1s}}
      - &down {expect: {log: cannot reach the database, of: Job/migrate}}
      - &database {apply: {file: database.yaml}}
      - *upgrade
      - &exists {symptom: {helm: failed, text: jobs.batch "migrate" already exists, within: 1s}, only: 3}
      - &old-result
        symptom: {helm: failed, text: "resource Job/${namespace}/migrate not ready. status: Failed", within: 1s}
        only: 4
      - {never: {state: Created, of: Job/migrate, pod: 2, since: start}}
      # A new version changes the Job's template.
      - upgrade: {set: {schema: 3}}
      - *exists
      - symptom: {helm: failed, text: 'Job.batch "migrate" is invalid: spec.template: *field is immutable', within: 1s}
        only: 4
    rescue:
      summary: >-
        Save the failed Job's log, and mend what made it fail. Then delete the Job and repeat the upgrade, which needs
        no change to the chart. Or upgrade to a chart whose hook has the policy before-hook-creation. Helm follows the
        new chart's policy, and deletes the old Job first.
      cost: >-
        The failed Job's log goes with it. The migration runs again from its start, so check first what the failed run
        has left half done.
      steps:
        - upgrade: {chart: replaced, set: {schema: 3}}
        - expect: {log: migrated to schema 3}
        - expect: {release: deployed}

  - name: atomic
    role: attempt
    summary: With --atomic (--rollback-on-failure in Helm 4) the release is rolled back, and the Job stays
    differs: *differs
    steps:
      - *install
      - &atomic {upgrade: {chart: naive, set: {schema: 2}, atomic: true}}
      - expect: {helm: failed, text: has been rolled back*pre-upgrade hooks failed, within: 1s}
      - *database
      - *atomic
      - *exists
      - *old-result
      - &never-deleted {never: {request: delete, of: Job/migrate, since: start}}

  - name: cleanup-on-fail
    role: attempt
    summary: --cleanup-on-fail deletes the ordinary objects that the upgrade created, and a hook is not among them
    differs: *differs
    steps:
      - *install
      - &cleanup {upgrade: {chart: naive, set: {schema: 2}, cleanupOnFail: true}}
      - *failed
      - *database
      - *cleanup
      - *exists
      - *old-result
      - *never-deleted
      # Nor does an uninstall remove it.
      - uninstall: {}
      - expect: {leftovers: some, equals: Job/migrate}

  - name: hook-under-quota
    role: naive
    summary: The namespace has a quota on memory limits and the hook states none, so its pod is never admitted
    title: A hook never starts in a namespace that has a quota
    story: >-
      The install times out in its pre-install hook, and Helm gives no reason. The hook's Job has no pod, and so no
      log. The reason is in the Job's events.
    cause: >-
      A quota on limits.memory makes every container in the namespace state that limit, a hook's among them. It is the
      pod that is refused and not the Job, so Helm sees no error.
    remedy: >-
      In every container of every hook, the tests too, state the resources that the quota counts. Here that is
      resources.limits.memory.
    tradeoff: The hook must fit that limit, and the quota must have room for it.
    rules: [quota-needs-resources]
    steps:
      - *database
      - apply: {file: quota.yaml}
      - require: {read: present, of: ResourceQuota/memory, field: .status.used, text: limits.memory}
      - install: {timeout: 3s}
      - symptom:
          event: FailedCreate
          of: Job/migrate
          text: "failed quota: memory: must specify limits.memory for: main"
          before: {state: Complete, of: Job/migrate}
      - expect: {helm: failed, text: failed pre-install, within: 1s}
    rescue:
      summary: >-
        Delete the stuck Job, which has not run; its events name what the quota wants. State that in the hook's
        containers, by a value if your chart has one, or else in the template. Upgrade the failed release to the
        repaired chart. That runs the Job only if it is a pre-upgrade hook too, as here; if it is not, uninstall the
        release and install it again.
      steps:
        - upgrade: {chart: hook-with-limit}
        - &migrated {expect: {state: Complete, of: Job/migrate}}

  - name: replaced
    role: fix
    recommended: true
    summary: Every hook has the policy before-hook-creation as well, and states its memory limit
    tradeoff: A failed Job and its log stay only until the next attempt, and an uninstall before then leaves the Job.
    steps:
      - install: {}
      - &retry {upgrade: {set: {schema: 2}}}
      - *failed
      - *down
      - *database
      - *retry
      - *migrated
      - test: {}
      - expect: {helm: succeeded, text: test, within: 1s}
      - expect: {state: Succeeded, of: Pod/check-schema}
      - expect: {read: absent, of: Pod/check-schema}

life:
  naive: [*install, *upgrade, *failed, *database]
  change: {schema: 3}
  changed: [*migrated, {expect: {read: present, of: ConfigMap/settings, field: .data.SCHEMA, equals: "3"}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.SCHEMA, equals: "2"}}]
  working:
    - expect: {release: deployed}
    - expect: {read: absent, of: Job/migrate}
