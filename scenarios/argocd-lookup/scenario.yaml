# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: argocd-lookup
title: A password that lookup keeps under Helm changes with every sync of Argo CD
story: >-
  A chart generates its database's password once and finds it again with lookup, as the advice goes. Under Helm and
  Flux the password stays. Under Argo CD, the first sync after a commit locks the application out.
cause: >-
  Argo CD renders a chart with helm template, away from the cluster, and lookup then finds nothing. The template falls
  back to a new random value each time that it is rendered, and the sync applies it.
labels: [catalogue, secrets, gitops]
rules: [regenerated-secret]
charts: ../../charts/regenerated-secret
secrets: [password]

variants:
  - name: naive
    role: naive
    summary: Argo CD syncs a chart that keeps its password with lookup
    deployers: [argocd]
    steps:
      - &install {install: {chart: lookup}}
      - &one {expect: {log: version one logged in, of: Deployment/app}}
      - &upgrade {upgrade: {chart: lookup, set: {version: two}}}
      - symptom: {log: 401 Unauthorized, of: Deployment/app, pod: 2, before: {log: version two logged in}}
      - expect: {state: Updated, of: Secret/database, text: password}
    rescue:
      summary: >-
        No command of Argo CD's brings the old password back, since it stores no manifests. Take it from a pod that
        started before the sync, or set a new one in the database. Put it into a Secret that is made outside the
        chart, and only then sync again.

  - name: helm
    role: control
    summary: The same chart under Helm and under Flux, which render against the cluster
    deployers: [helm, flux]
    steps:
      - *install
      - *one
      - *upgrade
      - &two {expect: {log: version two logged in, of: Deployment/app}}
      - &kept {never: {state: Updated, of: Secret/database, text: password}}

  - name: existing-secret
    role: fix
    recommended: true
    summary: The Secret is made outside the chart, which only names it
    tradeoff: Something other than the chart must make the Secret.
    deployers: [argocd]
    steps:
      - apply: {file: secret.yaml}
      - install: {}
      - *one
    stages:
      from-naive:
        cost: The sync prunes the Secret that the chart no longer lists, unless that has the sync option Prune=false.
        steps: [*install, *one, {upgrade: {set: {version: two}}}]
        expect:
          - symptom: {state: Deleted, of: Secret/database}

life:
  change: {version: two}
  changed: [*two]
  original: [*one]
  working:
    - expect: {log: logged in, of: Deployment/app}
    - expect: {read: ready, of: Deployment/app}
    - *kept
