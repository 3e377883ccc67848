# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: job-ordering
title: The application starts before the Job that migrates its database
story: >-
  A chart has a Secret, a ConfigMap, a Service, a Job and a Deployment. The Job needs the Secret and the ConfigMap,
  and must finish before the Deployment starts. Everything is to stay managed by the release. Installed, the
  application starts first and meets a table that is not there, even with --wait --wait-for-jobs.
cause: >-
  Helm sends the Deployment before the Job, and does not wait between them. --wait and --wait-for-jobs only delay
  Helm's own return, after everything has been sent. Helm waits for one object before the next only among hooks.
labels: [incident, ordering]
rules: [job-not-awaited]
charts: ../../charts/job-ordering
addons: [postgres]

# The Job is delayed until the application has had its first look at the database.
hold:
  object: Job/migrate*
  until: [{log: does not exist}, {log: waiting for the table}]

variants:
  - name: naive
    role: naive
    summary: Job and Deployment are both ordinary objects
    steps:
      - install: {wait: true, waitForJobs: true, background: true}
      - &missing-table
        symptom: {log: relation "orders" does not exist, of: Deployment/app, before: {log: serving from the table}}
      - expect: {log: created the table orders, of: Job/migrate}
    rescue:
      summary: >-
        Wait for the Job, which still runs. The application comes up at its next restart after that. If it does not
        restart by itself, delete its pod once the Job is complete. If the Job has failed, waiting does not help, and
        its log says why.

  - name: post-install-app
    role: attempt
    summary: The Deployment is a post-install hook, which Helm neither orders after the Job nor removes
    noHold: true
    steps:
      - &slow {apply: {file: busy-database.yaml}, forcing: true}
      - &locked {require: {log: holding the lock}, forcing: true}
      - install: {wait: true}
      - *missing-table
      - uninstall: {}
      - symptom: {leftovers: some, equals: Deployment/app}

  - name: pre-install-job
    role: attempt
    summary: The Job is a pre-install hook, and runs before the Secret that it needs
    noHold: true
    steps:
      - install: {timeout: 5s}
      - symptom: {state: CreateContainerConfigError, of: Job/migrate, text: secret "database" not found, before: {state: Running}}
      - symptom: {helm: failed, text: failed pre-install, within: 1s}

  - name: job-first
    role: attempt
    summary: Two releases, the first with the Job and the second with the Deployment, which still race
    noHold: true
    steps:
      - *slow
      - *locked
      - install: {release: job, wait: true}
      - install: {chart: job-first-app}
      - *missing-table

  - name: split
    role: fix
    summary: Secret, ConfigMap and Service in a first release; the Deployment in a second, with the Job as its hook
    tradeoff: >-
      There are two releases to install in order. To move a naive release over, install the first release with
      --take-ownership (and --force-conflicts under Helm 4) and --set adopting=true, which marks its objects to be
      kept, then upgrade the application, then upgrade the first release without that value.
    noHold: true
    steps:
      - *slow
      - *locked
      - install: {release: config, chart: split-config}
      - install: {background: true}
      - expect: {log: migrating, of: Job/migrate-hook}
      - {never: {request: create, of: Deployment/app, for: 1s}, forcing: true}
      - {delete: {of: Pod/busy-database}, forcing: true}
      - expect: {helm: succeeded, of: Release/demo, since: start}
      - &serves {expect: {log: serving from the table orders, of: Deployment/app, since: start}}
      - &clean {never: {log: does not exist, since: start}}
    stages:
      from-naive:
        steps:
          - &installed {install: {chart: naive}}
          - &migrated {expect: {read: ready, of: Job/migrate}}
          - install: {release: config, chart: split-config, takeOwnership: true, forceConflicts: true, set: {adopting: true}}
          - upgrade: {}
          - upgrade: {release: config, chart: split-config}
        expect:
          - *serves
          - expect: {read: ready, of: Deployment/app}
          - never: {state: Deleted, of: "*/database", since: start}
      rollback:
        steps: [{rollback: {release: config}}, {rollback: {}}]
      uninstall:
        cost: The Job is a hook and not part of the release, so uninstall leaves it behind.
        expect:
          - symptom: {leftovers: some, equals: Job/migrate-hook}

  - name: init-container
    role: fix
    recommended: true
    summary: One chart with no hooks, in which an init container waits for the table that the Job creates
    tradeoff: >-
      The init container's check runs at every start of a pod, and must look for what the newest migration creates.
      The Job runs again at every upgrade, and a rollback runs the earlier revision's Job, so it must be safe to
      repeat.
    steps:
      - install: {}
      - expect: {log: waiting for the table orders, of: Deployment/app}
      - expect: {log: created the table orders, of: Job/migrate-1}
      - *serves
      - *clean

life:
  naive: [*installed, *migrated]
  change: {table: invoices}
  changed:
    - expect: {log: serving from the table invoices, of: Deployment/app}
  working:
    - expect: {log: serving from the table, of: Deployment/app}
    - expect: {read: ready, of: Deployment/app}
    - never: {log: 'relation "invoices" does not exist'}
  original:
    - expect: {log: serving from the table orders, of: Deployment/app}
