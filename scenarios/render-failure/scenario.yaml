# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: render-failure
title: A chart installs, and its upgrade does not render
story: >-
  Version 2 of a chart renames a key of its Secret. A new install works, and so do helm template and helm lint. Every
  upgrade from version 1 fails before anything is sent.
cause: >-
  The template reads the live Secret with lookup, which finds nothing on a new install or under helm template. On an
  upgrade it finds the Secret that version 1 has made with the old key, and fails because the new key is missing.
labels: [catalogue, upgrade, secrets]
rules: [render-failure]
charts: ../../charts/render-failure

variants:
  - name: naive
    role: naive
    summary: Version 2 looks for a key that version 1 has not made
    steps:
      - &install {install: {chart: v1}}
      - &harmful {upgrade: {chart: naive}}
      - symptom: &fails {helm: failed, text: execution error at*has no key admin-password, within: 1s}
    rescue:
      summary: >-
        Nothing has been sent, and the release runs as it was, so you can stay on the old version for now. To go on, add
        the key that the error names to the live Secret, with the value of the old key, and upgrade again. Or upgrade to
        a chart that also knows the old key. Do not delete the Secret, since the chart would then draw a new password,
        which the database does not know.
      cost: The upgrade takes the old key out of the Secret, so whatever else reads that key must change too.
      steps:
        - upgrade: {chart: fallback}
        - expect: {release: deployed, text: revision 2}

  - name: null-value
    role: naive
    summary: A null among the chart's values is to take a subchart's default away
    title: A null that removes a subchart's default under Helm 3 does not under Helm 4
    story: >-
      A chart sets one of its subchart's values to null, to switch that setting off. It installs with Helm 3. With
      Helm 4 the subchart fails, as if the value were still set.
    cause: >-
      Under Helm 3, a null in the parent's values.yaml removes the subchart's default. Helm 4 keeps that default, and
      the subchart then has two settings that exclude each other.
    remedy: Give an empty value in place of null. Both majors pass that on.
    tradeoff: >-
      It does not help if the subchart asks whether the key is there, and not what it holds. Nor does an empty mapping
      clear a default that is a mapping, since Helm merges the two.
    differs: {worksOn: 3, note: "Helm 3 removes the subchart's default, and Helm 4 keeps it."}
    steps:
      - install: {}
      - {expect: {read: present, of: ConfigMap/cache, field: .data.size, equals: unlimited}, only: 3}
      - {symptom: {helm: failed, text: give either size or unlimited, within: 1s}, only: 4}
    rescue:
      summary: >-
        Helm has recorded no revision and sent nothing from the templates, so there is nothing to clear away. In your
        own values or the parent chart's, give that key of the subchart an empty value in place of null, such as an
        empty string. Then run your install or upgrade again. Until then, Helm 3 still renders the chart as before.
      steps:
        - install: {chart: empty-value}
        - expect: {read: present, of: ConfigMap/cache, field: .data.size, equals: unlimited}

  - name: fallback
    role: fix
    recommended: true
    summary: Version 2 takes the password from the new key, or else from the old one
    tradeoff: The template must know the old key for as long as releases of version 1 exist.
    steps:
      - *install
      - upgrade: {}
      - &has-key {expect: {read: present, of: Secret/database, field: .data.admin-password, text: "*"}}

life:
  naive: [*install, *harmful, {expect: *fails}]
  change: {message: two}
  changed: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}}]
  working: [*has-key]
