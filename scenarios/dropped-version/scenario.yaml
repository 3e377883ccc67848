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
      summary: >-
        The CRD is as it was and its objects are unharmed, though other objects of the release may have been upgraded.
        Do not delete the CRD, since that deletes every object of its kind. To call the upgrade off, roll back to the
        revision that helm history marks as deployed. To go on, put every version that the CRD's status.storedVersions
        names back into its spec.versions, with its old schema and storage: false, and upgrade again. Leave the old
        version served while any client, or the deployed revision of any release, still uses it.
      cost: >-
        Without a conversion webhook, a field that only the old version's schema has is lost when its object is next
        written, so save the objects first if the schemas differ. Once the new version is the stored one, a rollback to
        a CRD that lacks it is refused in the same way.
      steps:
        - upgrade: {chart: both}
        - expect: {release: deployed}

  - name: both
    role: fix
    recommended: true
    summary: Version 2 stores v1, and keeps v1alpha1 in the list without serving it
    tradeoff: >-
      The old version stays in the CRD until every object has been written again and the status has been edited. With
      served: false, as here, whatever still asks for the old version fails.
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
