# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: ownership
title: A hook becomes an ordinary object, and Helm refuses to take over what it created itself
story: >-
  Version 1 of a chart creates its ServiceAccount as a pre-install hook. Version 2 makes it an ordinary object. A new
  install works, and every upgrade fails: the account "exists and cannot be imported into the current release".
  Uninstalling first does not help.
cause: >-
  Before Helm adds an object to a release, it looks whether one of that name exists. If so, that object must carry a
  label and two annotations that name this release. Helm puts these marks on ordinary objects only, so what a hook
  left behind has none.
labels: [catalogue, upgrade]
rules: [ownership-conflict, fixed-name, duplicate-object]
charts: ../../charts/ownership

variants:
  - name: naive
    role: naive
    summary: The ServiceAccount is a hook in version 1 and an ordinary object in version 2
    steps:
      - &install {install: {chart: naive}}
      - &upgrade {upgrade: {chart: ordinary}}
      - symptom: &unowned
          helm: failed
          text: >-
            ServiceAccount "app" in namespace "${namespace}" exists and cannot be imported into the current release:
            invalid ownership metadata; label validation error: missing key "app.kubernetes.io/managed-by"
          within: 1s
      - &nothing-sent {never: {request: "*"}}
      - never: {release: "*", text: revision 2}

  - name: crds-to-templates
    role: naive
    summary: A CRD moves from crds/ to templates/, and what Helm installed from crds/ has no marks of ownership
    steps:
      - install: {}
      - require: {state: Established, of: &crd CustomResourceDefinition/shelves.ownership.shoal.example.com}
      - apply: {file: shelf.yaml}
      - &moved {upgrade: {chart: crds-to-templates-v2}}
      - symptom:
          helm: failed
          text: >-
            CustomResourceDefinition "shelves.ownership.shoal.example.com" in namespace "" exists and cannot be
            imported into the current release: invalid ownership metadata
          within: 1s
      # The repair is to write the marks, as kubectl label and kubectl annotate would.
      - patch:
          of: *crd
          type: merge
          with: |
            metadata:
              labels:
                app.kubernetes.io/managed-by: Helm
              annotations:
                meta.helm.sh/release-name: demo
                meta.helm.sh/release-namespace: ${namespace}
      - *moved
      # Only helm.sh/resource-policy now keeps an uninstall from deleting the CRD, and every Shelf with it.
      - uninstall: {}
      - never: {request: delete, of: *crd}
      - expect: {read: present, of: Shelf/mine}
      - install: {chart: crds-to-templates-v2, set: {keep: false}}
      - uninstall: {}
      - expect: {state: Deleted, of: Shelf/mine}

  - name: own-namespace
    role: naive
    summary: The chart renders the Namespace that it is installed into, which exists already and is not Helm's
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: Namespace "${namespace}" in namespace "" exists and cannot be imported into the current release
          within: 1s
      - *nothing-sent
      # The repair is to leave it out. A release that adopted its namespace would delete it on uninstall.
      - install: {set: {renderNamespace: false}}
      - &deployed {expect: {release: deployed}}

  - name: second-release
    role: naive
    summary: A ClusterRole has a fixed name, so a second release finds that it belongs to the first
    steps:
      - &first {install: {chart: second-release}}
      - install: {release: other}
      - symptom:
          helm: failed
          of: Release/other
          text: >-
            ClusterRole "ownership-reader" in namespace "" exists and cannot be imported*key
            "meta.helm.sh/release-name" must equal "other": current value is "demo"
          within: 1s
      # The repair is a name for each release.
      - install: {release: other, chart: second-release-v2}
      - upgrade: {chart: second-release-v2}
      - expect: {read: present, of: ClusterRole/ownership-reader-other}
      - expect: {read: present, of: ClusterRole/ownership-reader-demo}
      - expect: {read: absent, of: ClusterRole/ownership-reader, within: 10s}

  - name: duplicate-object
    role: naive
    summary: Two templates render the same ServiceAccount, so Helm 3 creates it twice
    differs: {note: Helm 3's second create is refused. Helm 4 applies the object twice and succeeds., worksOn: 4}
    steps:
      - install: {}
      - {symptom: {helm: failed, text: serviceaccounts "app" already exists, within: 1s}, only: 3}
      - {expect: {release: failed, text: revision 1}, only: 3}
      # The repair is to render it once.
      - upgrade: {set: {workerAccount: false}}
      - expect: {release: deployed, text: revision 2}
      - expect: &owned
          read: present
          of: ServiceAccount/app
          field: .metadata.annotations.meta\.helm\.sh/release-name
          equals: demo

  - name: force
    role: attempt
    summary: Neither --force nor --force-conflicts has a say, since the check comes before anything is sent
    steps:
      - *install
      - upgrade: {chart: ordinary, force: true, clientSide: true}
      - symptom: *unowned
      - {upgrade: {chart: ordinary, forceConflicts: true}, only: 4}
      - {symptom: *unowned, only: 4}

  - name: reinstall
    role: attempt
    summary: Uninstalling version 1 leaves the hook's account behind, and it blocks the install of version 2
    steps:
      - *install
      - uninstall: {}
      - expect: {leftovers: some, equals: ServiceAccount/app}
      - install: {chart: ordinary}
      - symptom: *unowned

  - name: take-from-another
    role: attempt
    summary: A second release takes the ClusterRole with --take-ownership, and its uninstall deletes it for both
    steps:
      - *first
      - install: {release: other, chart: second-release, takeOwnership: true}
      - uninstall: {release: other}
      - symptom: {state: Deleted, of: ClusterRole/ownership-reader}

  - name: adopt
    role: fix
    recommended: true
    summary: Version 2 adopts the account that the hook left, with --take-ownership
    tradeoff: >-
      The flag covers every object of the chart, and takes one from another release just as readily, so give it once
      and not in every pipeline. To adopt one object alone, patch the label and the two annotations into it.
    steps:
      - *install
      - uninstall: {}
      - install: {chart: ordinary, takeOwnership: true}
      - expect: *owned
      - &same {never: {state: Deleted, of: ServiceAccount/app, since: start}}
    stages:
      # The flag is needed only once.
      upgrade:
        steps: [{upgrade: {chart: ordinary, set: {message: two}}}]
      rollback:
        steps: [{rollback: {}}]
      uninstall:
        cost: The account now belongs to the release, so uninstall deletes it. As a hook it stayed.
        expect:
          - symptom: {state: Deleted, of: ServiceAccount/app}
          - expect: {leftovers: none}
      reinstall:
        steps: [{install: {chart: ordinary}}]
      from-naive:
        steps:
          - *install
          - *upgrade
          - expect: *unowned
          - upgrade: {chart: ordinary, takeOwnership: true}
        expect:
          - expect: {release: deployed, text: revision 2}
          - expect: *owned
          - *same

life:
  change: {message: two}
  changed:
    - expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: two}
  original:
    - expect: {read: present, of: ConfigMap/settings, field: .data.message, equals: one}
  working:
    - expect: *owned
    - *deployed
