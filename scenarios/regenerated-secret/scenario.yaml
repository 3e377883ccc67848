# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: regenerated-secret
title: An upgrade replaces a generated password, and the application is locked out
story: >-
  A chart generates its database's password with randAlphaNum. The install works. After an upgrade that changes only
  the application, Helm reports success, and the new pod's login is refused.
cause: >-
  Helm renders every template afresh for each upgrade, so the Secret gets a new random value. The database keeps the
  password that it started with, and each new pod of the application reads the new one.
labels: [catalogue, secrets]
rules: [regenerated-secret]
charts: ../../charts/regenerated-secret
secrets: [password]

variants:
  - name: naive
    role: naive
    summary: The template calls randAlphaNum for the password every time it is rendered
    steps:
      - install: {}
      - &one {expect: {log: version one logged in, of: Deployment/app}}
      - upgrade: {set: {version: two}}
      - &refused
        symptom: {log: 401 Unauthorized, of: Deployment/app, pod: 2, before: {log: version two logged in}}
      - &replaced {expect: {state: Updated, of: Secret/database, text: password}}
      - expect: {release: deployed, text: revision 2}
    rescue:
      summary: >-
        Do not upgrade again yet, and do not restart pods that still work. The password that the database knows is in
        the revision under which it was initialised, usually revision 1, so read it with helm get manifest and
        --revision, and save it. The least drastic way out is to patch that value into the live Secret, and restart the
        pods that are refused. A rollback to that same revision restores it too. After either, upgrade only to a chart
        that keeps the live password.
      cost: >-
        A rollback brings back that revision's code and values, and deletes the objects that were added since, claims
        among them. It does not undo a migration, so the old code may meet a newer schema. Helm keeps ten revisions by
        default. If the one that you need is gone, look for the password in a pod that still works or in a backup, or
        else reset it in the database.
      steps:
        - rollback: {revision: 1, wait: true}
        - expect: {state: Deleting, of: Deployment/app, pod: 2}
        - upgrade: {chart: lookup, set: {version: two}}
        - expect: {log: version two logged in, of: Deployment/app}

  - name: lookup-offline
    role: attempt
    summary: A chart that reuses the password with lookup goes through helm template, where lookup finds nothing
    steps:
      - apply: {chart: lookup}
      - *one
      - apply: {chart: lookup, set: {version: two}}
      - *refused
      - *replaced

  - name: lookup
    role: fix
    recommended: true
    summary: The template reuses the live Secret's password with lookup, and generates one only if there is none
    tradeoff: >-
      It works only where Helm renders against the cluster, so not under helm template or Argo CD. If an upgrade has
      replaced the password already, lookup keeps the wrong one, so put the right one back first.
    steps:
      - install: {}
      - *one
    stages:
      from-naive:
        steps: [{install: {chart: naive}}, *one, {upgrade: {set: {version: two}}}]
        expect:
          - &two {expect: {log: version two logged in, of: Deployment/app}}
          - &kept {never: {state: Updated, of: Secret/database, text: password}}
      uninstall:
        cost: The password goes with the release, so a reinstall generates another.
        expect:
          - symptom: {state: Deleted, of: Secret/database}
          - expect: {leftovers: none}

  - name: existing-secret
    role: fix
    summary: The Secret is made outside the chart, which only names it
    tradeoff: >-
      Something other than the chart must make the Secret. Before you move a release over, copy its Secret to a new name
      and have the chart name the copy, since the upgrade deletes the one that the release made.
    steps:
      - apply: {file: secret.yaml}
      - install: {}
      - *one
      - expect: {search: absent, value: "${secret.password}", of: Release/demo}
    stages:
      from-naive:
        cost: Upgrading a naive release deletes the Secret, which the chart no longer lists, so no new pod can start.
        steps: [{install: {chart: naive}}, *one, {upgrade: {set: {version: two}}}]
        expect:
          - expect: {read: absent, of: Secret/database}
          - delete: {of: Deployment/database, pod: 1}
          - symptom: {state: CreateContainerConfigError, of: Deployment/database, pod: 2, text: secret "database" not found}

life:
  change: {version: two}
  changed: [*two]
  original: [*one]
  working:
    - expect: {log: logged in, of: Deployment/app}
    - expect: {read: ready, of: Deployment/app}
    - *kept
