# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: missing-namespace
title: The install fails for a namespace that you never named
story: >-
  A chart's defaults name the namespace team-parts, which its authors' cluster has. On any other cluster the install
  fails, whichever namespace you give to Helm.
cause: >-
  An object that names a namespace goes there, and not into the release's. Helm creates no namespace but the release's
  own, and that only with --create-namespace.
labels: [catalogue, install]
rules: [missing-namespace]
charts: ../../charts/missing-namespace

variants:
  - name: naive
    role: naive
    summary: The default values name a namespace that nothing creates
    steps:
      - &install {install: {chart: naive}}
      - symptom: &refused {helm: failed, text: namespaces "team-parts" not found, within: 1s}
    rescue:
      summary: A first install that has failed can be upgraded. Upgrade it to the repaired chart.
      steps:
        - upgrade: {chart: own-namespace}
        - expect: {read: present, of: ConfigMap/settings}

  - name: own-namespace
    role: fix
    recommended: true
    summary: The default is the release's namespace
    tradeoff: The authors must now give their own namespace, with -n or as a value.
    steps:
      - install: {}
      - &there {expect: {read: present, of: ConfigMap/settings}}

life:
  naive: [*install, {expect: *refused}]
  change: {message: two}
  changed: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}}]
  working: [*there]
