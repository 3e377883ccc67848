# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: emptied-field
title: An upgrade empties the key that the release's own Job has filled in
story: >-
  A chart ships a ConfigMap with an empty key, and a Job fills it in once. The next upgrade with Helm 3 succeeds and
  empties the key again. With Helm 4 it fails with a conflict.
cause: >-
  The chart says that the key is empty, and an upgrade makes the cluster agree with the chart. Helm 3 patches the live
  value away. Helm 4 sees that another field manager owns it, and refuses. The Job has ended, and does not run again.
labels: [catalogue, upgrade]
rules: [emptied-field]
charts: ../../charts/emptied-field

variants:
  - name: naive
    role: naive
    summary: The chart has the key, with an empty value
    differs: {note: Helm 3 succeeds and empties the key. Helm 4 fails with a conflict.}
    steps:
      - install: {}
      - &filled {expect: {read: present, of: ConfigMap/settings, field: .data.clusterID, equals: c-42}}
      - &done {expect: {read: ready, of: Job/filler}}
      - upgrade: {set: {message: two}}
      - {expect: {helm: succeeded, within: 1s}, only: 3}
      - {symptom: {read: present, of: ConfigMap/settings, field: .data, text: '"clusterID":""', within: 1s}, only: 3}
      - {symptom: {helm: failed, text: "conflict*.data.clusterID", within: 1s}, only: 4}
    rescue:
      summary: >-
        First save the value: after a conflict it is still in the ConfigMap, and after an upgrade that emptied it a
        running pod or a backup may have it. A rollback does not bring it back, since no revision has it. Take the key
        out of the chart's template and upgrade, without --force-conflicts. If the key is then missing, write the saved
        value back with kubectl. If you have no copy, or the Job is safe to repeat, delete the finished Job before the
        upgrade, as the steps below do, so that Helm makes it anew and it fills the key in.
      cost: >-
        A Job that is made anew does all of its work again. If it draws a new value each time, the old one is lost, even
        where the conflict had left it in place.
      steps:
        - delete: {of: Job/filler}
        - upgrade: {chart: left-out, set: {message: two}}
        - *done
        - *filled

  - name: left-out
    role: fix
    recommended: true
    summary: The chart leaves the key out, so that it belongs to the Job alone
    tradeoff: Whatever reads the key must cope without it until the Job has run.
    steps:
      - install: {}
      - *filled
    stages:
      from-naive:
        cost: Under Helm 3, the upgrade that drops the key removes its value too, so the Job must be deleted first.
        steps: [{install: {chart: naive}}, *filled, *done, {delete: {of: Job/filler}}, {upgrade: {}}]

life:
  change: {message: two}
  changed: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}}]
  original: [{expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}}]
  working: [*filled, *done]
