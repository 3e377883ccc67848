# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: wait-misleads
title: Helm 3's --wait passes while no pod is ready
story: >-
  A broken version of a one-replica application is rolled out with --wait. Helm 3 reports success. The old pod is
  gone, and the new one never becomes ready.
cause: >-
  With maxUnavailable 1, the Deployment stops its only pod without waiting for the new one. Helm 3 counts a Deployment
  as ready once replicas minus maxUnavailable pods are ready, which here is none. Helm 4 waits for every replica,
  unless it is given --wait=legacy.
labels: [catalogue, wait]
rules: [misleading-wait]
charts: ../../charts/wait-misleads
addons: [storage]

variants:
  - name: naive
    role: naive
    summary: One replica with maxUnavailable 1, upgraded to a version that never becomes ready
    remedy: >-
      Set maxUnavailable to 0. A broken version then fails the wait under both majors, and the old pod goes on
      serving.
    tradeoff: >-
      A rollout needs room for a second pod, and the application must bear an old and a new one at once. If the two
      cannot share a volume, the new pod cannot start while the old one runs.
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
    rescue:
      summary: >-
        Roll back to the last revision whose pods were ready, usually the one before this upgrade, and give that number.
        Do not go by the status in helm history alone, since Helm 3 records a broken revision as a success too. An
        upgrade with the old chart and values does the same. Then check with kubectl rollout status that the pod is
        ready, since this --wait would pass without it.
      cost: >-
        The application is down until that pod is ready. A rollback brings back that revision's code and values, and
        deletes the objects that were added since, claims among them. It does not undo a migration, so the old code may
        meet a newer schema.
      steps:
        - rollback: {revision: 1}
        - require: {read: ready, of: Deployment/app}
        - expect: {log: serving version one, of: Deployment/app}
      afterwards:
        - upgrade: {chart: old-pod-stays, set: {version: broken}, wait: true, timeout: 3s}
        - expect: {helm: failed, within: 1s}
        - never: {state: Deleting, of: Deployment/app, pod: 3}

  - name: unused-claim
    role: naive
    summary: The naive chart with its PersistentVolumeClaim switched on, which no pod mounts
    title: >-
      --wait times out with every pod ready, for a claim that no pod mounts
    story: >-
      The application is serving, and the install times out all the same. One PersistentVolumeClaim of the release is
      Pending.
    cause: >-
      Both majors wait for every claim of the release to be bound. A storage class with WaitForFirstConsumer binds a
      claim only for a pod that uses it, so an unused claim waits for ever.
    remedy: Mount the claim in a short Job, or render it only if something uses it.
    tradeoff: The volume is tied to the zone of that Job's pod, and the finished Job stays in the release.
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
    rescue:
      summary: >-
        The application runs, so nothing is urgent, unless --atomic or --rollback-on-failure has already undone the
        release. Check that the claim is Pending only for want of a pod, and that no pod is meant to use it. An upgrade
        without --wait and without those flags then records the release as deployed. To go on using --wait, switch that
        claim off in the values, or upgrade to a chart in which a short Job mounts it.
      cost: >-
        A claim that was never bound holds no data. Check that the value which switches it off removes no other claim,
        since Helm would delete that too. If a first install has failed, its post-install hooks have not run, and an
        upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: bound-claim, set: {persistence: true}, wait: true}
        - expect: {read: ready, of: PersistentVolumeClaim/data}

  - name: job-ttl-wait
    role: naive
    summary: A Job with ttlSecondsAfterFinished 0 is deleted while Helm still waits for the Deployment
    title: >-
      --wait fails for a Job that has succeeded and been deleted
    story: >-
      A Job completes, and the application becomes ready. With --wait --wait-for-jobs, Helm 3 fails because it cannot
      find the Job. Helm 4 waits until its timeout, even with --wait alone, and then says that the Job is NotFound.
    cause: >-
      With ttlSecondsAfterFinished 0, Kubernetes deletes the Job as soon as it has ended. Helm is still waiting for
      the Deployment then, and wants every object to be there and ready at the same moment.
    remedy: >-
      Set the Job's spec.ttlSecondsAfterFinished to more seconds than Helm's timeout. This chart takes it from the value
      ttl.
    tradeoff: >-
      The finished Job and its pod stay for that long, and meanwhile an upgrade that changes the Job's pod template is
      refused. Once the Job is gone, the next upgrade runs it again.
    differs:
      note: Helm 3 fails as soon as it asks for the Job. Helm 4 goes on waiting for it.
    steps:
      - install: {wait: true, waitForJobs: true, timeout: 10m, background: true}
      - expect: {state: Complete, of: Job/demo-import}
      - symptom: {state: Deleted, of: Job/demo-import}
      # Only now does the application become ready.
      - expect: {exec: succeeded, of: Deployment/demo, command: [touch, /tmp/ready]}
      - expect: {read: ready, of: Deployment/demo}
      - {symptom: {helm: failed, text: jobs.batch "demo-import" not found, before: {helm: succeeded}}, only: 3}
      - {never: {helm: succeeded, for: 3s}, only: 4}
      - {never: {helm: failed}, only: 4}
    rescue:
      summary: >-
        The application runs and the Job has done its work, so nothing is urgent. If Helm 4 is still waiting, let it
        time out or end it with Ctrl-C, which records the release as failed. Make sure that the Job can safely run
        twice, or else switch it off in the values or the chart. Then upgrade, with the Job's ttlSecondsAfterFinished
        longer than Helm's timeout.
      cost: >-
        The upgrade makes the Job anew, so it runs again. With --atomic or --rollback-on-failure, the failure or a
        Ctrl-C rolls an upgrade back, and UNINSTALLS a first install, with its claims. If a first install has failed,
        its post-install hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        # Helm 4 is still waiting.
        - {upgrade: {set: {ttl: 3600}, wait: true, waitForJobs: true}, only: 3}
        - {expect: {state: Complete, of: Job/demo-import}, only: 3}
        - {expect: {release: deployed}, only: 3}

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
