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
      summary: >-
        Find the value that names the missing namespace, and set it to one that exists; or create that namespace, if
        you want the objects there. If a template has the name written into it, use .Release.Namespace there. Then
        upgrade the failed release, since its name is taken and a second install is refused.
      cost: >-
        An upgrade runs no hook that is only pre-install or post-install. If the chart needs one, uninstall and
        install instead, which DELETES what the failed install has created, a claim and its data too.
      steps:
        - upgrade: {chart: own-namespace}
        - expect: {read: present, of: ConfigMap/settings}

  - name: own-namespace
    role: fix
    recommended: true
    summary: The default is the release's namespace
    tradeoff: >-
      The templates must fall back on .Release.Namespace when the value is empty, as these do. The authors must now
      give their own namespace, with -n or as a value. A release that has relied on the old default must set the value
      before it upgrades, or Helm DELETES its objects there, claims too, and creates new ones in the release's
      namespace.
    steps:
      - install: {}
      - &there {expect: {read: present, of: ConfigMap/settings}}

life:
  naive: [*install, {expect: *refused}]
  change: {message: two}
  changed: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}}]
  working: [*there]
