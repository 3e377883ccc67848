# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: lost-address
title: An upgrade renames a Service, and its clients lose it
story: >-
  Version 2 of a chart renames its Service from app to app-server. The upgrade succeeds, and every pod is ready.
  Clients that call app get no answer.
cause: >-
  To Helm a renamed object is a new one, so it creates that and deletes the old. The DNS name and the address of a
  Service go with it, and nothing in the release knows who was using them.
labels: [catalogue, upgrade]
rules: [lost-address]
charts: ../../charts/lost-address

variants:
  - name: naive
    role: naive
    summary: Version 2 renames the Service
    steps:
      - &install {install: {chart: v1}}
      - &answers {expect: {exec: succeeded, of: Deployment/app, command: &call [wget, -T, "2", -qO-, "http://app/"]}}
      - &harmful {upgrade: {chart: naive, wait: true}}
      - symptom: {state: Deleted, of: Service/app}
      - expect: {exec: failed, of: Deployment/app, command: *call, text: wget}
    rescue:
      summary: >-
        Bring the old name back: add a Service of that name to the chart, with the old ports and a selector for the
        new pods, and upgrade. If you cannot change the chart, roll back to the revision before the renaming, which
        helm history shows.
      cost: >-
        Either way the old name comes back with another address, so a client that has kept the address must look the
        name up again. A rollback also deletes the new Service and whatever else the new version has added, a claim
        and its data too.
      steps:
        - upgrade: {chart: both-names, wait: true}
        - *answers

  - name: both-names
    role: fix
    recommended: true
    summary: Version 2 adds the new Service and keeps the old one
    tradeoff: The chart has two Services until the last client has moved.
    steps:
      - *install
      - *answers
      - upgrade: {wait: true}
      - never: {state: Deleted, of: Service/app}
      - *answers

life:
  naive: [*install, *harmful]
  change: {message: two}
  changed: [{expect: {exec: succeeded, of: Deployment/app, command: *call, equals: two}}]
  original: [{expect: {exec: succeeded, of: Deployment/app, command: *call, equals: one}}]
  working: [*answers]
