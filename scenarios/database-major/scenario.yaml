# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: database-major
title: A chart upgrade brings a new major of the database, which refuses its own files
story: >-
  Version 2 of a chart moves its default image from PostgreSQL 15 to 17. Helm reports success. The old pod has
  stopped, and the new one exits at once: "database files are incompatible with server".
cause: >-
  The claim outlives the pod, and the files on it belong to the major that made them. A new major of PostgreSQL reads
  them only after pg_upgrade, or after a dump and a restore. Helm changes the image and knows nothing of that.
labels: [catalogue, upgrade, storage]
rules: [database-major]
charts: ../../charts/database-major
addons: [storage]

variants:
  - name: naive
    role: naive
    summary: Version 2 starts PostgreSQL 17 on the files of 15
    steps:
      - &install {install: {chart: v1}}
      - &ready {expect: {read: ready, of: Deployment/database}}
      - &write {expect: {exec: succeeded, of: Deployment/database, command: [psql, -U, postgres, -Atc, "create table if not exists orders as select 42"]}}
      - &harmful {upgrade: {chart: naive}}
      - symptom: &refuses {log: database files are incompatible with server, of: Deployment/database, pod: 2}
      - never: {state: Ready, of: Deployment/database, pod: 2}
    rescue:
      summary: >-
        Do not delete the claim: PostgreSQL has not touched the files that it refuses, so the rows are there. Set the
        database's image in your values to the exact image that ran before, and upgrade with nothing else changed. The
        same major on another base image is not enough, since it can sort text differently and so break indexes. To find
        that image, use helm get manifest on the last revision under which the database ran; a rollback to that revision
        brings it back too. If the database is a StatefulSet whose crashing pod is not replaced, delete that pod.
      cost: >-
        PostgreSQL loses no data by this. Some other databases convert their files as they start, and the old major
        cannot read those, so with them take a copy of the volume first. A rollback also takes the rest of the release
        back, and deletes the objects that only later revisions have.
      steps:
        - upgrade: {chart: pinned}
        - *ready
        - &has-rows {expect: {exec: succeeded, of: Deployment/database, command: [psql, -U, postgres, -Atc, "table orders"], equals: "42"}}

  - name: pinned
    role: fix
    recommended: true
    summary: The chart is upgraded, and the image stays at the major that has made the files
    tradeoff: The database stays on its old major until someone migrates it, as a step of its own.
    steps:
      - *install
      - *ready
      - *write
      - upgrade: {}
      - *has-rows
    stages:
      from-naive:
        expect: [*ready, *has-rows]

life:
  naive: [*install, *ready, *write, *harmful, {expect: *refuses}]
  change: {connections: 30}
  changed: [{expect: {exec: succeeded, of: Deployment/database, command: [psql, -U, postgres, -Atc, "show max_connections"], equals: "30"}}]
  original: [{expect: {exec: succeeded, of: Deployment/database, command: [psql, -U, postgres, -Atc, "show max_connections"], equals: "20"}}]
  working: [*ready]
