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
    rescue:
      summary: >-
        Helm has sent nothing, and the old version still runs. Check that the error says "missing key", and names no
        other release. The narrowest way is to give that one object the label app.kubernetes.io/managed-by: Helm and
        the annotations meta.helm.sh/release-name and meta.helm.sh/release-namespace, with your release's name and
        namespace, and to repeat the upgrade. Or upgrade once with --take-ownership, as below.
      cost: >-
        The flag takes every object of the chart, even from another release, and the error names only the first that
        is in the way. Either way, an uninstall deletes the object from then on, and so does a rollback to a revision
        in which it was a hook.
      steps:
        - upgrade: {chart: ordinary, takeOwnership: true}
        - expect: {release: deployed, text: revision 2}
        - never: {state: Deleted, of: ServiceAccount/app}

  - name: crds-to-templates
    role: naive
    summary: A CRD moves from crds/ to templates/, and what Helm installed from crds/ has no marks of ownership
    title: A CRD moves from crds/ to templates/, and the upgrade is refused
    story: >-
      Version 2 of a chart moves its CRD into templates/, so that upgrades change it. A new install works. Every
      upgrade fails, since the CRD "exists and cannot be imported".
    cause: >-
      Before Helm adds an object to a release, it looks whether one of that name exists. If so, that object must have
      a label and two annotations that name this release. What Helm has installed from crds/ has none of these marks.
    remedy: >-
      In the version that moves the CRD, write helm.sh/resource-policy: keep under metadata.annotations in its
      template. Without it, an uninstall, or a rollback to a revision before the move, DELETES the CRD and every
      object of its kind. The annotation does not prevent the refusal, so tell the chart's users to write the marks
      before they upgrade.
    tradeoff: Each installed release needs the marks once, and an uninstall leaves the CRD behind.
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
    rescue:
      summary: >-
        Helm has sent nothing, and the old version still runs. First make sure that the CRD's template has
        helm.sh/resource-policy: keep, and do not delete the CRD. Then write Helm's marks into the CRD, with your
        release's name and namespace, and repeat the upgrade. That touches this one object, unlike --take-ownership.
        If the error names another release, stop: the CRD is that one's.
      cost: >-
        The CRD now belongs to the release. Unless its template has the keep policy, an uninstall DELETES it, with
        every object of its kind in every namespace, and so does a rollback to a revision before the move.
      steps:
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
        - expect: {release: deployed, text: revision 2}
      afterwards:
        - uninstall: {}
        - never: {request: delete, of: *crd}
        - expect: {read: present, of: Shelf/mine}
        - install: {chart: crds-to-templates-v2, set: {keep: false}}
        - uninstall: {}
        - expect: {state: Deleted, of: Shelf/mine}

  - name: own-namespace
    role: naive
    summary: The chart renders the Namespace that it is installed into, which exists already and is not Helm's
    title: A chart renders the Namespace that it is installed into, and Helm refuses it
    story: >-
      A chart has a template for its own Namespace. The install fails, since that Namespace "exists and cannot be
      imported".
    cause: >-
      Before Helm adds an object to a release, it looks whether one of that name exists. If so, that object must have
      a label and two annotations that name this release. The namespace had to exist first, to hold the release's
      record, so it has no such marks.
    remedy: >-
      Leave the Namespace out of the chart. Do not adopt it: it would then be an object of the release, which an
      uninstall DELETES with all that is in it.
    tradeoff: >-
      Something else must create the namespace and set its labels. If an installed release already owns its Namespace,
      first put helm.sh/resource-policy: keep on the live one, or the upgrade that drops the template DELETES it.
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: Namespace "${namespace}" in namespace "" exists and cannot be imported into the current release
          within: 1s
      - *nothing-sent
    rescue:
      summary: >-
        Helm has stored nothing and sent nothing, so there is nothing to clear away. Switch the chart's Namespace off
        if it has a value for that, or else take that template out, and install again. Do not delete the namespace to
        make way: that DELETES all that is in it.
      steps:
        - install: {chart: no-namespace}
        - &deployed {expect: {release: deployed}}

  - name: second-release
    role: naive
    summary: A ClusterRole has a fixed name, so a second release finds that it belongs to the first
    title: A second release of a chart is refused, since a ClusterRole belongs to the first
    story: >-
      A chart works for one release. A second one, in any namespace, is refused: a ClusterRole exists, and its
      annotation names the first release.
    cause: >-
      Before Helm adds an object to a release, it looks whether one of that name exists. If so, that object must have
      a label and two annotations that name this release. A ClusterRole has no namespace, and this one has a fixed
      name, so every release wants the same object.
    remedy: >-
      Put the release's name into the name of every object that has no namespace, such as a ClusterRole and its
      binding. If two releases of one name may live in different namespaces, put the namespace in too. A CRD cannot be
      named so, and must be left to one release.
    tradeoff: The next upgrade of the first release replaces its object, so whatever refers to that must follow.
    rules: [fixed-name]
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
    rescue:
      summary: >-
        Helm has sent nothing, and the first release is unharmed. Install the second release with another name for the
        object, by a value if your chart has one, or else from a chart repaired as shown below. Do not delete the
        object, and do not use --take-ownership: an uninstall of the second release would then delete what the first
        still needs.
      steps:
        - install: {release: other, chart: second-release-v2}
        - expect: {read: present, of: ClusterRole/ownership-reader-other}
      afterwards:
        - upgrade: {chart: second-release-v2}
        - expect: {read: present, of: ClusterRole/ownership-reader-demo}
        - expect: {read: absent, of: ClusterRole/ownership-reader, within: 10s}

  - name: duplicate-object
    role: naive
    summary: Two templates render the same ServiceAccount, so Helm 3 creates it twice
    title: Two templates render the same object, and Helm 3 says that it already exists
    story: >-
      A first install into an empty namespace fails, because a ServiceAccount "already exists". With Helm 4 the same
      chart installs.
    cause: >-
      Two templates of the chart render one ServiceAccount. Helm 3 creates it twice, and the second request is
      refused. Helm 4 applies it twice, and the last one wins.
    remedy: Render the object in one template, or give the two different names.
    tradeoff: With one template, both parts of the chart share the one account and its rights.
    rules: [duplicate-object]
    differs: {note: Helm 3's second create is refused. Helm 4 applies the object twice and succeeds., worksOn: 4}
    steps:
      - install: {}
      - {symptom: {helm: failed, text: serviceaccounts "app" already exists, within: 1s}, only: 3}
      - {expect: {release: failed, text: revision 1}, only: 3}
      - {expect: {release: deployed}, only: 4}
    rescue:
      summary: >-
        Find the two templates: helm template prints the object twice, each time under the name of its source. Switch
        one off or rename it, by a value if your chart has one, or else in the template. Then upgrade the failed
        release, since its name is taken and a second install is refused.
      cost: >-
        An upgrade runs no hook that is only pre-install or post-install. If the chart needs one, uninstall and
        install instead, which DELETES what the failed install has created, a claim and its data too.
      steps:
        - upgrade: {chart: one-account}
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
    for: second-release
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
      The chart needs no change beyond losing its helm.sh/hook annotations, but every installed release must adopt the
      object once. The flag covers every object of the chart, and takes one from another release just as readily, so
      give it once and not in every pipeline. To adopt one object alone, patch the label and the two annotations into
      it.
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
