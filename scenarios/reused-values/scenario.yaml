# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: reused-values
title: An upgrade with --reuse-values fails with a nil pointer
story: >-
  Version 2 of a chart adds the mapping monitor to its values. It installs, and it upgrades. With --reuse-values the
  upgrade fails: "nil pointer evaluating interface {}.enabled".
cause: >-
  With --reuse-values, Helm renders the new templates with the defaults of the old chart. Those lack the new mapping,
  so a template that reads a key of it fails.
labels: [catalogue, upgrade, values]
rules: [reused-values]
charts: ../../charts/reused-values

variants:
  - name: naive
    role: naive
    summary: Version 2 reads .Values.monitor.enabled, and is upgraded with --reuse-values
    steps:
      - &install {install: {chart: v1}}
      - &reuse {upgrade: {chart: naive, reuseValues: true}}
      - symptom: &fails {helm: failed, text: "nil pointer evaluating interface {}.enabled", within: 1s}
    rescue:
      summary: >-
        Nothing has been sent, and the release is as it was. Upgrade with --reset-then-reuse-values in place of
        --reuse-values, which keeps your own values and takes the new chart's defaults. If your Helm is too old for that
        flag, save your own values with helm get values, without --all. Then upgrade without --reuse-values, and give
        that file with -f.
      cost: >-
        Every default that the new chart has changed now takes effect, such as an image tag. If you use neither flag and
        give any value with -f or --set, each one that you do not give again goes back to its default.
      steps:
        - upgrade: {chart: naive}
        - expect: {release: deployed, text: revision 2}

  - name: tolerant
    role: fix
    recommended: true
    summary: The template reads (.Values.monitor).enabled, and has a default of its own
    tradeoff: >-
      The default stands twice, in values.yaml and in the template. Do not write a default of true in this way, since
      the function default also replaces a false that the user has given.
    steps:
      - *install
      - upgrade: {reuseValues: true}
      - &works {expect: {read: present, of: ConfigMap/settings, field: .data.monitored, equals: "false"}}

life:
  naive: [*install, *reuse, {expect: *fails}]
  change: {message: two}
  changed: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}}]
  working: [*works]
