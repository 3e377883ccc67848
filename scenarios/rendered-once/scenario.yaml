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
        Do not upgrade again, which would draw a new password. The old one is still in the record of the revision
        before. Roll back to that, and then upgrade to the repaired chart.
      cost: The application goes back to its old version for a moment.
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
