# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: rendered-once
title: A Secret is rendered only while it does not exist, and the first upgrade deletes it
story: >-
  A chart makes its password only if lookup finds no Secret. The install works. The first upgrade succeeds too, but
  the Secret is gone, and the new pod cannot start.
cause: >-
  The upgrade finds the Secret, and so does not render it. Helm deletes whatever the last revision had and the new one
  lacks. The upgrade after that draws another password.
labels: [catalogue, upgrade, secrets]
rules: [rendered-once]
charts: ../../charts/rendered-once

variants:
  - name: naive
    role: naive
    summary: The whole Secret stands under "if not lookup"
    steps:
      - install: {}
      - &one {expect: {log: version one has its password, of: Deployment/app}}
      - upgrade: {set: {version: two}}
      - symptom: {state: Deleted, of: Secret/database}
      # The new pod may have read the Secret just before it went. The one after it cannot.
      - patch: {of: Deployment/app, with: '{"spec": {"template": {"metadata": {"annotations": {"restarted": "once"}}}}}'}
      - symptom: {event: Failed, of: Deployment/app, text: secret "database" not found}
    rescue:
      summary: >-
        Do not upgrade again, which would draw a new password, and do not restart pods that still work. The right
        password is in the revision under which the database was initialised, usually revision 1, so read it with helm
        get manifest and --revision, and save it. To keep your present version, make the Secret again from that
        manifest, with the label app.kubernetes.io/managed-by: Helm and the annotations meta.helm.sh/release-name and
        meta.helm.sh/release-namespace, so that Helm can adopt it. Otherwise roll back to that same revision. After
        either, upgrade only to a chart that always renders the Secret and keeps its live value.
      cost: >-
        A rollback brings back that revision's code and values, and deletes the objects that were added since, claims
        among them. It does not undo a migration, so the old code may meet a newer schema. Helm keeps ten revisions by
        default, and the password goes with the last one that has it.
      steps:
        - rollback: {revision: 1}
        - upgrade: {chart: always, set: {version: two}}
        - expect: {read: ready, of: Deployment/app}
        - expect: {read: present, of: Secret/database}

  - name: always
    role: fix
    recommended: true
    summary: The Secret is always rendered, and only its value comes from lookup
    tradeoff: Under Argo CD lookup finds nothing, so there the Secret must be made outside the chart.
    steps:
      - install: {}
      - *one
    stages:
      upgrade:
        expect:
          - &two {expect: {log: version two has its password, of: Deployment/app}}
          - never: {state: Deleted, of: Secret/database}
          - never: {state: Updated, of: Secret/database, text: password}

life:
  change: {version: two}
  changed: [*two]
  original: [*one]
  working:
    - expect: {read: present, of: Secret/database}
    - expect: {read: ready, of: Deployment/app}
