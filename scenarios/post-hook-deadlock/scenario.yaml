# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: post-hook-deadlock
title: With --wait, the pods wait for a post-install hook that waits for the pods
story: >-
  A post-install Job issues a token and stores it in a Secret, which the application mounts. The chart installs well
  by hand. In a pipeline that passes --wait it always times out, and the Job is nowhere to be seen.
cause: >-
  With --wait, Helm runs post-install hooks only once the ordinary objects are ready. The Deployment cannot be ready
  without the Secret, and the Job that makes the Secret is not sent until the Deployment is ready.
labels: [catalogue, hooks]
rules: [post-hook-deadlock]
charts: ../../charts/post-hook-deadlock

variants:
  - name: naive
    role: naive
    summary: The Job is a post-install hook, and Helm is told to wait
    steps:
      - &stuck {install: {chart: naive, wait: true, timeout: 3s}}
      - symptom:
          event: FailedMount
          of: Deployment/app
          equals: 'MountVolume.SetUp failed for volume "token" : secret "api-token" not found'
          before: {state: Running, of: Deployment/app}
      - &failed {expect: {helm: failed, text: context deadline exceeded, within: 1s}}
      - never: {request: create, of: Job/setup}
    rescue:
      summary: >-
        Take the hook annotations off the Job, as shown below, and upgrade the failed release to that chart. An
        upgrade to the same chart does not help, since no upgrade runs a post-install hook. If you cannot change the
        chart, uninstall the release, and install it without --wait. Leave out --atomic and --rollback-on-failure too,
        which turn waiting on.
      cost: >-
        The upgrade does not run the chart's other post-install hooks, if it has any. The uninstall DELETES what the
        failed install has created, a claim and its data too.
      steps:
        - upgrade: {chart: ordinary-job, wait: true, waitForJobs: true}
        - expect: {log: read the token, of: Deployment/app}

  - name: no-wait
    role: control
    summary: The same chart without --wait
    steps:
      - install: {chart: naive}
      - &issued {expect: {state: Complete, of: Job/setup}}
      - &reads {expect: {log: read the token, of: Deployment/app}}

  - name: ordinary-job
    role: fix
    recommended: true
    summary: The Job is an ordinary object, so it is sent before Helm starts to wait
    tradeoff: >-
      The finished Job stays until uninstall, and a change to its pod template needs a new name for the Job. Helm
      waits for the Job itself only if you pass --wait-for-jobs with --wait.
    steps:
      - install: {wait: true, waitForJobs: true}
      - *issued
      - *reads
    stages:
      uninstall:
        cost: The Job made the Secret, so Helm does not know of it, and uninstall leaves it behind.
        expect:
          - symptom: {leftovers: some, equals: Secret/api-token}

life:
  naive: [*stuck, *failed]
  change: {message: two}
  changed:
    - expect: {log: "message: two"}
  original:
    - expect: {log: "message: one"}
  working:
    - *reads
    - expect: {read: ready, of: Job/setup}
    - expect: {read: ready, of: Deployment/app}
