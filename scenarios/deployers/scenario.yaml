# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: deployers
title: The mount race is the same under Helm 3, Helm 4, Flux and Argo CD
story: >-
  The first pod of a chart cannot mount the SecretProviderClass of that same chart. The team moves from the helm
  command to Flux, and another team to Argo CD, and both see the same warning on each first install.
cause: >-
  Flux has Helm inside. Argo CD has a sync engine of its own, which took its order of kinds from Helm. All of them send
  a kind that they do not know after the Deployment, so the first pod can reach the kubelet before the class exists.
labels: [catalogue, ordering, gitops]
rules: [late-dependency]
charts: ../../charts/mount-race
addons: [csi]

# A slow API server: the class is delayed until the first pod has tried to mount.
hold:
  object: SecretProviderClass/secret-provider-class
  until: [{event: FailedMount}]
  podsMeanwhile: 1

variants:
  - name: naive
    role: naive
    summary: The SecretProviderClass is an ordinary object of the chart
    deployers: [helm, flux, argocd]
    steps:
      - install: {}
      - symptom:
          event: FailedMount
          of: Deployment/app
          pod: 1
          text: '"secret-provider-class" not found'
          before: {state: Running, of: Deployment/app, pod: 1}
      - &reads {expect: {log: read the secret password, of: Deployment/app, pod: 1}}
    rescue:
      summary: >-
        Type nothing. The kubelet tries the mount again, and the pod starts by itself once the class is there. If the
        event goes on for more than a few minutes, check that the pod's own namespace has a SecretProviderClass of the
        name that the event gives.

  - name: split
    role: fix
    recommended: true
    summary: The SecretProviderClass is in a release of its own, installed first
    tradeoff: >-
      There are two releases, and something must put the class's first. Do not uninstall a release that holds data just
      to move the class out, since that deletes the claims in its templates.
    deployers: [helm, flux, argocd]
    steps:
      - &class {install: {release: class, chart: split-class}}
      - install: {}
      - *reads
      - never: {event: FailedMount, since: start}
    stages:
      from-naive:
        cost: The way that works under every deployer removes the release first. mount-race shows one for Helm that does not.
        steps:
          - install: {chart: naive}
          - &rolled-out {expect: {read: ready, of: Deployment/app}}
          - uninstall: {}
          - symptom: {state: Deleted, of: Deployment/app}
          - expect: {read: absent, of: SecretProviderClass/secret-provider-class}
          - *class
          - install: {}
        expect: [*rolled-out]
      # The class goes first in both directions, since new pods mount it at once.
      rollback:
        steps:
          - rollback: {release: class}
          - rollback: {}

life:
  change: {secret: token}
  changed:
    - expect: {log: read the secret token, of: Deployment/app}
  original:
    - expect: {log: read the secret password, of: Deployment/app}
  working:
    - *rolled-out
    - never: {log: is missing}
