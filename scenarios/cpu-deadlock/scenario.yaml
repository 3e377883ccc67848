# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: cpu-deadlock
title: A release that does not fit stays stuck after its requests are lowered in Git
story: >-
  Flux installs a monitoring chart whose Grafana and Prometheus ask for 600m CPU in all. One pod stays Pending on a node
  that has 14m free of 1900m. The requests are lowered to 250m in Git, and nothing changes. Deleting the release, so
  that Flux installs it again, gets it running, but deletes the chart's claims too.
cause: >-
  There are two causes. While the install waits, the release is pending-install and Flux starts nothing else on it, so
  the commit is ignored until the timeout. The upgrade that follows is a rolling update, which starts a new pod before
  it stops the old one. The old pod holds the CPU that the new one needs, so the upgrade can never finish. The
  scenario shortens Flux's timeouts, which are 5 minutes by default, to 3 s.
labels: [incident, capacity]
rules: [insufficient-capacity, rollout-cannot-surge]
charts: ../../charts/cpu-deadlock
release: monitoring
freeCPU: 314m

variants:
  - name: naive
    role: naive
    summary: Flux installs pods that request 300m + 300m CPU, and 100m + 150m is committed during the install
    addons: [flux]
    # The second commit must arrive during the install. Helm's timeout begins once it has sent its last object.
    hold:
      object: Ingress/grafana
      until: [{commit: arrived, text: right-sized}]
      limit: 3m
    steps:
      - commit: {timeout: 3s}
      # The pod's condition, since the scheduler's events can be half a minute behind on a busy host.
      - &pending {symptom: {state: Unschedulable, text: Insufficient cpu, before: {release: deployed}}}
      - &full {expect: {cpu: 14m}}
      - commit: {chart: right-sized, timeout: 3s}
      - {require: {commit: arrived, text: right-sized, since: start, before: {release: failed}}, forcing: true}
      - &one-runs {expect: {state: Running, of: Deployment/*, pod: 1, since: start}}
      - expect: {release: failed, text: revision 1, since: start, before: {release: pending-upgrade}}
      - &no-room {symptom: {state: Unschedulable, of: Deployment/*, pod: 2, text: Insufficient cpu, before: {release: deployed}}}
      - &stuck {symptom: {release: failed, text: revision 2, before: {release: deployed}}}
      - expect: {state: Stalled, of: HelmRelease/monitoring, text: upgrade}
      - expect: {event: FailedScheduling, text: Insufficient cpu, since: start}
      - never: {state: Scheduled, of: Deployment/*, pod: 2, for: 1s}
      - *full
    rescue:
      summary: >-
        Do not delete the HelmRelease. Add a node, or commit requests that fit together with maxSurge 0 and
        maxUnavailable 1, so that the old pod goes first. Flux takes the commit up at the running operation's timeout.
      cost: >-
        Each old pod stops before its replacement works, and loses its emptyDirs. With install.remediation, Flux
        uninstalls a failed install, which DELETES the chart's claims.
      steps:
        - commit: {chart: no-surge}
        - expect: {release: deployed}
        - expect: {cpu: 64m}

  - name: helm-lock
    role: attempt
    summary: Plain Helm without Flux, where an upgrade sent during the install is refused
    title: With plain Helm, a release that does not fit refuses the upgrade that would shrink it
    story: >-
      helm install --wait hangs, with one pod Pending. An upgrade with lower requests, from another terminal, is refused
      at once. Sent again after the timeout, that upgrade is taken, and its new pods stay Pending too.
    cause: >-
      There are two causes. While the install waits, its revision is pending-install, and Helm refuses every upgrade.
      That ends with the timeout. The upgrade is then a rolling update, which starts a new pod before it stops the old
      one, and the old pod holds the CPU that the new one needs.
    remedy: Lower the requests, and give each Deployment maxSurge 0 and maxUnavailable 1.
    tradeoff: Each rollout stops the one pod before its successor runs.
    differs:
      note: At the timeout Helm 3 says only "context deadline exceeded". Helm 4 also names the Deployment that is not ready.
    hold:
      object: Ingress/grafana
      until: [{helm: failed, text: upgrade}]
      limit: 3m
    steps:
      - install: {chart: naive, wait: true, timeout: 3s, background: true}
      - *pending
      - upgrade: {chart: right-sized}
      - require: {helm: failed, text: upgrade, since: start, before: {release: failed}}
      - symptom: {helm: failed, text: another operation (install/upgrade/rollback) is in progress, within: 1s}
      - *one-runs
      - {expect: {helm: failed, text: "install: *context deadline"}, only: 3}
      - {expect: {helm: failed, text: "install: resource Deployment/${namespace}/* not ready"}, only: 4}
    rescue:
      summary: >-
        If you can add a node or free some CPU, the Pending pod starts by itself. Otherwise wait until the install has
        timed out, or end it with Ctrl-C, which marks it as failed. Do not kill Helm outright, since that leaves the
        release pending. Then upgrade to requests that fit, together with maxSurge 0 and maxUnavailable 1 in each
        Deployment's strategy.
      cost: >-
        Each old pod stops before its replacement has shown that it works, and what it has in an emptyDir is lost. The
        upgrade deletes no claim. But an install with --atomic (--rollback-on-failure in Helm 4) uninstalls itself at
        the timeout or at Ctrl-C, and that deletes the claims in the chart's templates.
      steps:
        - upgrade: {chart: no-surge}
        - require: {read: ready, of: Deployment/prometheus}
        - expect: {cpu: 64m}

  - name: cancel-gate
    role: attempt
    summary: Flux's feature gate CancelHealthCheckOnNewRevision ends the wait at once, but new pods have no room
    addons: [flux-cancel]
    steps:
      - commit: {chart: naive, timeout: 30m, upgradeTimeout: 3s}
      - *pending
      - *one-runs
      # The timeouts stay the same, so that nothing but the new chart can end the wait.
      - commit: {chart: right-sized, timeout: 30m, upgradeTimeout: 3s}
      - expect: {state: NotReady, of: HelmRelease/monitoring, text: HealthCheckCanceled*HelmChart, since: start}
      # After a cancelled wait, helm-controller 1.6 waits 10 s in vain for its own cache.
      - expect: {release: pending-upgrade, measure: upgrade began}
      - *no-room
      - *stuck
      - *full

  - name: preflight
    role: control
    summary: shoal check compares the CPU requests with what is free and refuses the install, so nothing is created
    steps:
      - install: {chart: naive, preflight: true}
      - expect: {helm: refused, text: 600m*314m, within: 1s}
      - expect: {cpu: 314m}
      - never: {request: "*"}
      - never: {release: "*"}

  - name: plain-helm
    role: control
    summary: The charts with the lower CPU requests fit without Flux too
    steps:
      - install: {chart: right-sized}
      - upgrade: {chart: no-surge}
      - expect: {read: ready, of: Deployment/prometheus}
      - expect: {cpu: 64m}

  - name: delete-release
    role: fix
    summary: Delete the stuck HelmRelease, and Flux creates it again from Git
    tradeoff: The deletion has to wait for the timeout of the install or upgrade that is running.
    addons: [flux]
    steps:
      - commit: {chart: naive, timeout: 3s}
      - *pending
      - *one-runs
      - commit: {chart: right-sized, upgradeTimeout: 5s}
      - *no-room
      # The deletion itself waits for the stuck upgrade's timeout.
      - &recover {delete: {of: HelmRelease/monitoring}}
      - expect: {release: failed, text: revision 2, since: start}
      - &recreated {expect: {state: Created, of: HelmRelease/monitoring}}
      - &deployed {expect: {release: deployed}}
      - &fits {expect: {cpu: 64m}}
    stages:
      install: {cost: "The release is uninstalled first, so everything stops and its volumes go with it."}
      from-naive:
        cost: The release is uninstalled first, so everything stops and its volumes go with it.
        steps:
          - commit: {chart: naive, timeout: 3s}
          - *pending
          - commit: {chart: right-sized, upgradeTimeout: 5s}
          - *no-room
          - *recover
        expect:
          - symptom: {state: Deleted, of: Deployment/prometheus}
          - *recreated
          - *deployed
          - *fits
      upgrade: &cannot-surge
        cost: With 64m free, every later rollout sticks in the same way, since its new pod has no room.
        steps:
          - commit: {chart: right-sized, set: {retention: 30d}, timeout: 3s}
        expect:
          - symptom: {state: Unschedulable, of: Deployment/prometheus, text: Insufficient cpu, before: {release: deployed}}
          - expect: {release: failed}

  - name: right-sized
    role: fix
    summary: The pods request 100m + 150m CPU from the start, which fits the node
    addons: [flux]
    steps:
      - commit: {}
      - *deployed
      - *fits
      - never: {state: Unschedulable}
    stages:
      from-naive:
        cost: It does not rescue a release that is stuck already.
        steps:
          - commit: {chart: naive, timeout: 3s}
          - *pending
          - commit: {timeout: 3s}
        expect: [*no-room, *stuck]
      upgrade: *cannot-surge

  - name: no-surge
    role: fix
    recommended: true
    summary: Requests of 100m + 150m CPU with maxSurge 0, so that the old pod goes first and the release can stay
    tradeoff: >-
      On a release that is stuck already, the commit takes effect only after the running install or upgrade has timed
      out.
    addons: [flux]
    steps:
      - commit: {chart: naive, timeout: 3s}
      - *pending
      - commit: {}
      - *deployed
      - *fits
      - &kept {never: {state: Deleted, of: HelmRelease/*, since: start}}
    stages:
      upgrade:
        cost: Each rollout stops the one pod before its successor runs.
        expect:
          - symptom: {state: Deleting, of: Deployment/prometheus, before: {state: Running, of: Deployment/prometheus}}
          - &retention {expect: {read: ready, of: Deployment/prometheus, field: ".spec.template.spec.containers[0].args", text: 30d}}
          - *deployed

life:
  naive:
    - commit: {timeout: 3s}
    - *pending
  change: {retention: 30d}
  changed: [*retention]
  original:
    - expect: {read: ready, of: Deployment/prometheus, field: ".spec.template.spec.containers[0].args", text: 15d}
  working:
    - *deployed
    - expect: {read: ready, of: Deployment/prometheus}
    - expect: {read: ready, of: Deployment/grafana}
    - *fits
