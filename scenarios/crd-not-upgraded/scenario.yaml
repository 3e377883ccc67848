# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: crd-not-upgraded
title: An upgrade leaves the CRD in crds/ as it was, and a new field is lost or refused
story: >-
  Version 2 of a chart adds the field colour to its CRD, and sets it on a custom resource of that kind, a Lamp. A new
  install works. An upgrade with Helm 3 reports success, and the Lamp has no colour. With Helm 4 it fails: "field not
  declared in schema".
cause: >-
  Helm sends the files in crds/ on install only. After an upgrade the API server still has the old schema. It drops
  the unknown field from Helm 3's patch, and refuses Helm 4's server-side apply.
labels: [catalogue, crds]
rules: [crd-not-upgraded]
charts: ../../charts/crd-not-upgraded

variants:
  - name: naive
    role: naive
    summary: The CRD is in crds/, and version 2 changes it
    differs: {note: Helm 3 succeeds and the field is dropped. Helm 4 fails.}
    steps:
      - &install {install: {chart: naive}}
      - &harmful {upgrade: {chart: naive-v2}}
      - &accepted {expect: {helm: succeeded, within: 1s}, only: 3}
      - {symptom: &refused {helm: failed, text: ".spec.colour: field not declared in schema", within: 1s}, only: 4}
      - {symptom: &dropped {read: present, of: Lamp/example, field: .spec, equals: '{"size":"small"}', within: 1s}, only: 3}
      - expect:
          read: present
          of: CustomResourceDefinition/lamps.crd-not-upgraded.shoal.example.com
          field: .metadata.generation
          equals: "1"
    rescue:
      summary: >-
        First bring the CRD up to date: apply the new chart's file from crds/ with kubectl, or let a release of its own
        take the CRD over, as the steps below do. Never delete the CRD, since that deletes every object of its kind. If
        the upgrade was refused, repeat it. If it succeeded and dropped the field, Helm 3 believes that it has sent the
        field and will not send it again, so set it on the live object with kubectl. Or else roll back to the last
        revision whose manifest lacks the field, and upgrade again.
      cost: >-
        The rollback takes the whole application back to that revision until the upgrade. It deletes the objects that
        only later revisions have, so a claim or a custom resource among them loses its data. A field that the new CRD
        no longer has is dropped from every object of its kind.
      steps:
        - install: {release: crds, chart: split-crds-v2, takeOwnership: true, forceConflicts: true, wait: true}
        - {rollback: {revision: 1}, only: 3}
        - upgrade: {chart: split-v2}
        - expect: {read: present, of: Lamp/example, field: .spec.colour, equals: red}

  - name: reinstall
    role: attempt
    summary: Uninstalling version 1 and installing version 2
    differs: {note: Helm 3 skips a CRD that exists. Helm 4 applies crds/ over it on install., worksOn: 4}
    steps:
      - *install
      - uninstall: {}
      - install: {chart: naive-v2}
      - {symptom: *dropped, only: 3}
      - {expect: &red {read: present, of: Lamp/example, field: .spec.colour, equals: red}, only: 4}

  - name: upgrade-job
    role: fix
    summary: A hook Job applies the files in crds/ before each install and upgrade
    tradeoff: >-
      Every install and upgrade runs a pod, which needs a kubectl image and a cluster-wide right to change the CRD. If
      Helm 3 has already dropped a field, first roll the application back to a revision that lacks the field.
    steps:
      - install: {}
      - upgrade: {chart: upgrade-job-v2}
      - expect: *red
    stages:
      from-naive:
        steps:
          - *install
          - *harmful
          - *accepted
          - &failed {expect: *refused, only: 4}
          - &forget {rollback: {revision: 1}, only: 3}
          - upgrade: {chart: upgrade-job-v2}
        expect: [{expect: *red}]
      uninstall: &crd-stays
        cost: Uninstall leaves the CRD behind.
        expect:
          - symptom: {leftovers: some, equals: CustomResourceDefinition/lamps.crd-not-upgraded.shoal.example.com}

  - name: split
    role: fix
    recommended: true
    summary: The CRD is a template in a release of its own, upgraded first
    tradeoff: >-
      There are two releases to install and upgrade in order. To move a naive release over, install the CRD's release
      with --take-ownership (and --force-conflicts under Helm 4), then upgrade the application; if Helm 3 has already
      dropped a field, first roll the application back to a revision that lacks the field.
    steps:
      - install: {release: crds, chart: split-crds, wait: true}
      - install: {}
      - upgrade: {release: crds, chart: split-crds-v2, wait: true}
      - &upgrade {upgrade: {chart: split-v2}}
      - expect: *red
    stages:
      # Helm 3 patches a custom resource with the difference between two revisions. It believes that the colour is
      # there, and sends it again only after a revision that lacks it.
      from-naive:
        steps:
          - *install
          - *harmful
          - *accepted
          - *failed
          - install: {release: crds, chart: split-crds-v2, takeOwnership: true, forceConflicts: true, wait: true}
          - {upgrade: {chart: split-v2}, only: 3}
          - {expect: *dropped, only: 3}
          - *forget
          - *upgrade
        expect:
          - expect: *red
          - never: {state: Deleted, of: Lamp/example, since: start}
      uninstall: *crd-stays

life:
  change: {colour: blue}
  changed:
    - expect: {read: present, of: Lamp/example, field: .spec.colour, equals: blue}
  original:
    - expect: *red
  working:
    - expect: {read: present, of: Lamp/example, field: .spec, text: '"colour":'}
