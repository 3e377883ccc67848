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
        Turn automatic sync off, in any ApplicationSet or parent Application too.
        Restart no pod, since Argo CD stores no manifests and cannot bring the old password
        back. Read the password from the environment of a container that has run since before it changed, such as the
        database's own, or from a backup. If there is no copy, set a new password in the database itself. Put the
        password into a Secret that you make outside the chart under a new name, and have the chart use that Secret and
        generate none. Only then sync again, and restart the pods that still have a wrong password.
      cost: >-
        The old password may be lost for good when the last container that has it stops. The database's data is not
        lost, so do not delete its claim to get back in.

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
    tradeoff: >-
      Something other than the chart must make the Secret. To keep the name of a Secret that the chart has made, as this
      example does, annotate the live Secret with argocd.argoproj.io/sync-options: Prune=false before the sync that
      drops it from the chart.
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
