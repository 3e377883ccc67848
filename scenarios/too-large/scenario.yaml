# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: too-large
title: A ConfigMap outgrows the API server's limit of 1 MiB
story: >-
  A chart keeps its translations in one ConfigMap. It installs well with four languages. With the fifth it still
  renders, and the install fails with "Too long".
cause: >-
  The API server takes at most 1 MiB of data in one ConfigMap or Secret, with all its keys together. Helm does not
  measure that before it sends the object.
labels: [catalogue, limits]
rules: [too-large, invalid-name]
charts: ../../charts/too-large

variants:
  - name: naive
    role: naive
    summary: One ConfigMap holds five files of 215 kB
    remedy: Split the data over several ConfigMaps, here one for each language.
    tradeoff: >-
      A pod that needs them all must name them all. They still go into Helm's one record, which has the same limit
      after compression.
    rules: [too-large]
    steps:
      - &too-large {install: {chart: naive}}
      - symptom: &refused
          helm: failed
          text: 'ConfigMap "demo-translations" is invalid: *Too long: may not be more than 1048576 bytes'
          within: 1s
      # The data compresses well, so Helm's record of it fits.
      - expect: {release: failed, text: revision 1}
    rescue:
      summary: >-
        If the data has only just outgrown the limit, take out what was added, and upgrade with that. If you need it
        all, split it over several ConfigMaps of less than 1 MiB each, have the pods name the new ones, and upgrade. A
        first install that has failed can be upgraded too, so there is no need to uninstall.
      cost: If a first install has failed, its post-install hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: per-language}
        - expect: {read: present, of: ConfigMap/demo-translations-it}

  - name: release-too-large
    role: naive
    summary: Two ConfigMaps of digests fit one by one, but not together in the Secret that records the release
    title: Every object fits, and Helm's own record of the release does not
    story: The install fails for a Secret that the chart does not have. No release and no object is left.
    cause: >-
      Helm stores each revision in one Secret, which may have at most 1 MiB. That holds the rendered manifests, the
      values, and the chart's templates and files, after gzip and base64. What counts is how well they compress, and
      these 1.56 MB of digests do that badly.
    remedy: >-
      List the files that no template needs in .helmignore. If that is not enough, keep the data outside the chart, in
      an image or a volume, or split it over several releases. For that, let the template range over a list in the
      values, print one object with its own name for each item, and give each release a part of the list. To split a
      ConfigMap within one release does not help, since all its parts go into the one record.
    tradeoff: There are several releases to look after.
    rules: [too-large]
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: 'Secret "sh.helm.release.v1.demo.v1" is invalid: data: Too long: may not be more than 1048576 bytes'
          within: 1s
      - never: {release: "*"}
      - never: {request: create, of: ConfigMap/*}
    rescue:
      summary: >-
        Helm has recorded no revision and sent nothing from the templates, so a release that was running is as it was.
        First list the chart's files that no template needs in .helmignore, or take out the data that was last added,
        and try again. If it is still too large, keep the data outside the chart, or install a release for each part of
        it.
      cost: >-
        If you split a release that is installed already, its upgrade deletes the objects that it no longer has. Give
        those the annotation helm.sh/resource-policy: keep first, and let the new release take them over afterwards.
      steps:
        - install: {release: cards, set: {"lists[0]": cards}}
        - install: {release: vouchers, set: {"lists[0]": vouchers}}
        - expect: {read: present, of: ConfigMap/revoked-cards}
        - expect: {read: present, of: ConfigMap/revoked-vouchers}

  - name: name-too-long
    role: naive
    summary: A CronJob's name is cut to 63 characters where 52 is the limit, which only a long release name reveals
    title: A CronJob's name is too long, but only for a release with a long name
    story: A chart installs as demo. As a preview that is named after its branch, it is refused.
    cause: >-
      The CronJob's name begins with the release's, and the template cuts it to the usual 63 characters. A CronJob may
      have only 52, since its Jobs' names are longer by 11.
    remedy: >-
      If the name has more than 52 characters, cut it to 43, and add a dash and 8 characters of its hash, which keep two
      such names apart. A name that fits stays as it is.
    tradeoff: The end of the name is lost.
    rules: [invalid-name]
    steps:
      - install: {}
      - install: {release: &preview storefront-preview-of-the-new-checkout}
      - symptom:
          helm: failed
          text: 'CronJob.batch "*" is invalid: metadata.name: Invalid value: *must be no more than 52 characters'
          within: 1s
    rescue:
      summary: >-
        Change the template so that the CronJob's name has at most 52 characters, and upgrade. A first install that has
        failed can be upgraded too, so there is no need to uninstall. If you cannot change the chart, look for a value
        that names the CronJob alone, or switches it off. A new release that holds no data yet can also be uninstalled,
        and installed under a shorter name.
      cost: >-
        Do not shorten a name that other objects share, as fullnameOverride usually does: Helm deletes the objects with
        the old names, claims among them. If a first install has failed, its post-install hooks have not run, and an
        upgrade runs only upgrade hooks.
      steps:
        - upgrade: {release: *preview, chart: short-name}
        - expect: {read: present, of: CronJob/storefront-preview-of-the-new-checkout-empt-0c9b03e5}

  - name: label-too-long
    role: naive
    summary: A label holds a version with its commit, which has 70 characters and a plus sign
    title: A version with a commit or a digest is no valid label
    story: A chart puts its version into a label. With a version that names its commit, the install is refused.
    cause: >-
      A label's value may have at most 63 letters, digits, dashes, dots and underscores, and must begin and end with a
      letter or a digit. This version has 70 characters and a plus sign, so to cut it is not enough.
    remedy: >-
      Replace the characters that a label may not have, cut the value to 63, and trim punctuation from its ends. Keep
      the whole version in an annotation.
    tradeoff: A selector can no longer match the whole version.
    rules: [invalid-name]
    steps:
      - install: {}
      - symptom: {helm: failed, text: "metadata.labels: Invalid value: *must be no more than 63", within: 1s}
      - symptom: {helm: failed, text: a valid label must be an empty string or consist of alphanumeric, within: 1s}
    rescue:
      summary: >-
        If the label comes from a value of its own, which is not also the image's tag, set that to a short version with
        no plus sign, and upgrade. Otherwise change the template so that it cleans and cuts the label, and upgrade. A
        first install that has failed can be upgraded too, so there is no need to uninstall.
      cost: If a first install has failed, its post-install hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: clean-label}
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
