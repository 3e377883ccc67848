# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: wait-misleads
title: Helm's --wait passes with no ready pod, or times out with every pod ready
story: >-
  A broken version of a one-replica application is rolled out with --wait. Helm 3 reports success while no pod is
  ready. With a sound version and a PersistentVolumeClaim that no pod mounts, --wait times out under both Helm 3 and 4
  while the application is serving.
cause: >-
  Helm 3 counts a Deployment as ready once replicas minus maxUnavailable pods are ready, which here is 1 - 1 = 0. Both
  Helm 3 and 4 wait for every claim to be bound, and a StorageClass with WaitForFirstConsumer binds a claim only when
  a pod uses it.
labels: [catalogue, wait]
rules: [misleading-wait]
charts: ../../charts/wait-misleads
addons: [storage]

variants:
  - name: naive
    role: naive
    summary: One replica with maxUnavailable 1, upgraded to a version that never becomes ready
    differs:
      worksOn: 4
      note: Helm 4 waits for every replica, and so reports the failure. The old pod is stopped under both majors.
    steps:
      - install: {}
      - &ready {expect: {read: ready, of: Deployment/app}}
      - {upgrade: {set: {version: broken}, wait: true}, only: 3}
      - {symptom: {helm: succeeded, text: upgrade, within: 1s}, only: 3}
      - {upgrade: {set: {version: broken}, wait: true, timeout: 5s}, only: 4}
      - &names-app {expect: {helm: failed, text: "resource Deployment/${namespace}/app not ready", within: 1s}, only: 4}
      - &broken {expect: {log: cannot serve, of: Deployment/app, pod: 2}}
      - expect: {state: Deleted, of: Deployment/app, pod: 1}
      - {symptom: {event: Unhealthy, of: Deployment/app, pod: 2, text: Readiness probe failed*/tmp/ready}, only: 3}
      - never: {state: Ready, of: Deployment/app, pod: 2}

  - name: unused-claim
    role: naive
    summary: The naive chart with its PersistentVolumeClaim switched on, which no pod mounts
    differs:
      note: At the timeout Helm 3 names no object. Helm 4 names the claim.
    steps:
      - install: {chart: naive, set: {persistence: true}, wait: true, timeout: 5s}
      - symptom:
          event: WaitForFirstConsumer
          of: PersistentVolumeClaim/data
          equals: waiting for first consumer to be created before binding
          before: {release: deployed}
      - &timed-out {expect: {helm: failed, text: context deadline, within: 1s}, only: 3}
      - {expect: {helm: failed, text: "resource PersistentVolumeClaim/${namespace}/data not ready", within: 1s}, only: 4}
      - *ready
      - expect: {read: present, of: PersistentVolumeClaim/data, field: .status.phase, equals: Pending, within: 1s}

  - name: job-ttl-wait
    role: naive
    summary: A Job with ttlSecondsAfterFinished 0 is deleted while Helm still waits for the Deployment
    differs:
      note: Helm 3 fails as soon as it asks for the Job. Helm 4 goes on waiting for it.
    steps:
      # First the repair: a Job that is kept for longer than Helm can wait.
      - install: {release: kept, set: {ttl: 3600}, wait: true, waitForJobs: true, timeout: 10m, background: true}
      - expect: {state: Complete, of: Job/kept-import}
      - expect: {exec: succeeded, of: Deployment/kept, command: &finish-starting [touch, /tmp/ready]}
      - expect: {helm: succeeded, of: Release/kept}
      - install: {wait: true, waitForJobs: true, timeout: 10m, background: true}
      - expect: {state: Complete, of: Job/demo-import}
      - symptom: {state: Deleted, of: Job/demo-import}
      # Only now does the application become ready.
      - expect: {exec: succeeded, of: Deployment/demo, command: *finish-starting}
      - expect: {read: ready, of: Deployment/demo}
      - {symptom: {helm: failed, text: jobs.batch "demo-import" not found, before: {helm: succeeded}}, only: 3}
      - {never: {helm: succeeded, for: 3s}, only: 4}
      - {never: {helm: failed}, only: 4}

  - name: truthful
    role: fix
    recommended: true
    summary: maxUnavailable is 0, and a short Job mounts the PersistentVolumeClaim
    tradeoff: >-
      The volume is tied to the zone of that Job's pod, and the finished Job stays in the release.
    steps:
      - install: {set: {persistence: true}, wait: true, timeout: 5m}
      - &bound {expect: {read: ready, of: PersistentVolumeClaim/data, within: 1s}}
      - &serving {expect: {read: present, of: Deployment/app, field: .status.readyReplicas, equals: "1"}}
      - upgrade: {set: {persistence: true, version: broken}, wait: true, timeout: 5s}
      - *timed-out
      - *names-app
      - *broken
      - expect: {read: present, of: Deployment/app, field: .status.replicas, equals: "2"}
      - *serving
      - never: {state: Deleting, of: Deployment/app, pod: 1}
      - upgrade: {set: {persistence: true}, wait: true, timeout: 5m}
      - *ready
    stages:
      install: {cost: "A rollout needs room for a second pod, since the old one stays until the new one is ready."}

life:
  naive:
    - install: {chart: naive, set: {persistence: true}}
    - expect: {event: WaitForFirstConsumer, of: PersistentVolumeClaim/data}
  change: {version: two}
  changed: [{expect: {log: serving version two, of: Deployment/app}}]
  original: [{expect: {log: serving version one, of: Deployment/app}}]
  working: [*bound, *ready]
