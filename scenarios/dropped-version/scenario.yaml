# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: dropped-version
title: A CRD drops its old version, and the API server refuses the upgrade
story: >-
  Version 2 of a chart replaces v1alpha1 with v1 in its CRD. A new install works. The upgrade fails with an error
  about status.storedVersions, even where no object of that kind exists.
cause: >-
  The API server notes in the CRD's status every version that has ever been its storage version, since objects may
  still be stored in it. It refuses a CRD that no longer lists one of them.
labels: [catalogue, upgrade, crds]
rules: [dropped-version]
charts: ../../charts/dropped-version

variants:
  - name: naive
    role: naive
    summary: Version 2 of the CRD has only v1
    steps:
      - &install {install: {chart: v1, wait: true}}
      - &harmful {upgrade: {chart: naive}}
      - symptom: &refused {helm: failed, text: 'status.storedVersions[0]: Invalid value: "v1alpha1"', within: 1s}
    rescue:
      summary: The CRD is as it was, and no object is harmed. Upgrade to a chart that keeps the old version in the list.
      steps:
        - upgrade: {chart: both}
        - expect: {release: deployed}

  - name: both
    role: fix
    recommended: true
    summary: Version 2 stores v1, and keeps v1alpha1 in the list without serving it
    tradeoff: The old version stays in the CRD until every object has been written again and the status has been edited.
    steps:
      - *install
      - upgrade: {}
      - &stores-v1
        expect:
          read: present
          of: &crd CustomResourceDefinition/kettles.dropped-version.shoal.example.com
          field: .status.storedVersions
          text: '"v1"'

life:
  naive: [*install, *harmful, {expect: *refused}]
  change: {message: two}
  changed: [{expect: {read: present, of: *crd, field: .metadata.annotations.message, equals: two}}]
  original: [{expect: {read: present, of: *crd, field: .metadata.annotations.message, equals: one}}]
  working: [*stores-v1]
