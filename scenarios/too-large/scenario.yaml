# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: too-large
title: An object, a release's record, a name or a label outgrows its limit
story: >-
  A chart keeps its translations in one ConfigMap. It installs well with four languages. With the fifth it still
  renders, and the install fails with "Too long".
cause: >-
  The API server takes at most 1 MiB of data in a ConfigMap or a Secret, and Helm's own record of a release is one such
  Secret. Names and labels have limits too, and a CronJob's is lower than the usual 63 characters. Helm measures none
  of these before it sends them.
labels: [catalogue, limits]
rules: [too-large, invalid-name]
charts: ../../charts/too-large

variants:
  - name: naive
    role: naive
    summary: One ConfigMap holds five files of 215 kB
    steps:
      - &too-large {install: {chart: naive}}
      - symptom: &refused
          helm: failed
          text: 'ConfigMap "demo-translations" is invalid: *Too long: may not be more than 1048576 bytes'
          within: 1s
      # The data compresses well, so Helm's record of it fits.
      - expect: {release: failed, text: revision 1}
      - upgrade: {set: {"languages[0]": de, "languages[1]": en, "languages[2]": es, "languages[3]": fr}}
      - expect: {read: present, of: ConfigMap/demo-translations}

  - name: release-too-large
    role: naive
    summary: Two ConfigMaps of digests fit one by one, but not together in the Secret that records the release
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: 'Secret "sh.helm.release.v1.demo.v1" is invalid: data: Too long: may not be more than 1048576 bytes'
          within: 1s
      - never: {release: "*"}
      - never: {request: create, of: ConfigMap/*}
      # The repair is a release for each list.
      - install: {release: cards, set: {"lists[0]": cards}}
      - install: {release: vouchers, set: {"lists[0]": vouchers}}
      - expect: {read: present, of: ConfigMap/revoked-cards}
      - expect: {read: present, of: ConfigMap/revoked-vouchers}

  - name: name-too-long
    role: naive
    summary: A CronJob's name is cut to 63 characters where 52 is the limit, which only a long release name reveals
    steps:
      - install: {}
      - install: {release: &preview storefront-preview-of-the-new-checkout}
      - symptom:
          helm: failed
          text: 'CronJob.batch "*" is invalid: metadata.name: Invalid value: *must be no more than 52 characters'
          within: 1s
      - upgrade: {release: *preview, chart: within-limits, set: {lines: 1}}
      - expect: {read: present, of: CronJob/storefront-preview-of-the-new-checkout-empt-0c9b03e5}

  - name: label-too-long
    role: naive
    summary: A label holds a version with its commit, which has 70 characters and a plus sign
    steps:
      - install: {}
      - symptom: {helm: failed, text: "metadata.labels: Invalid value: *must be no more than 63", within: 1s}
      - symptom: {helm: failed, text: a valid label must be an empty string or consist of alphanumeric, within: 1s}
      - upgrade: {chart: within-limits, set: {lines: 1}}
      - &label {expect: {read: present, of: ServiceAccount/demo, field: .metadata.labels, text: 3.1.0_8d9001d3}}

  - name: within-limits
    role: fix
    recommended: true
    summary: Each language has a ConfigMap, and the CronJob's name and the label are cut to their own limits
    tradeoff: >-
      A pod that needs every language must name every ConfigMap. All of them still go into one record, so data that
      compresses badly needs several releases, or a place outside the chart.
    steps:
      # Short files keep these stages quick. The stage from-naive has the full ones.
      - install: {set: {lines: 10}}
      - &last {expect: {read: present, of: ConfigMap/demo-translations-it}}
      - &task {expect: {read: present, of: CronJob/demo-empty-old-baskets}}
      - *label
    stages:
      from-naive:
        steps: [*too-large, {expect: *refused}, {upgrade: {}}]

life:
  change: {greeting: two}
  changed: [{expect: {read: present, of: ConfigMap/demo-translations-it, field: .data.greeting, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/demo-translations-it, field: .data.greeting, equals: one}}]
  working: [*last, *task, *label]
