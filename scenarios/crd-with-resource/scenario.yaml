# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: crd-with-resource
title: A chart cannot install a custom resource beside its own CRD
story: >-
  A chart has a CustomResourceDefinition and an object of that kind, both in templates/. It works on a cluster that
  has had the chart for a while. On a new cluster Helm refuses it with "no matches for kind" and creates nothing.
cause: >-
  Before it sends anything, Helm looks up the kind of every object in templates/ on the API server. The CRD has not
  been sent by then, so the lookup fails. The order in which Helm would have sent the objects never comes into it.
labels: [catalogue, crds]
rules: [crd-with-resource]
charts: ../../charts/crd-with-resource

variants:
  - name: naive
    role: naive
    summary: The CRD and its custom resource, a Sprocket, are both in templates/
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: >-
            unable to build kubernetes objects from release manifest: resource mapping not found for name: "example"
            namespace: "" from "": no matches for kind "Sprocket" in version "crd-with-resource.shoal.example.com/v1"
          within: 1s
      - expect: {read: absent, of: CustomResourceDefinition/sprockets.crd-with-resource.shoal.example.com}
      - expect: {read: absent, of: Secret/sh.helm.release.v1.demo.v1}
    rescue:
      summary: >-
        Helm has stored nothing and sent nothing, so there is nothing to clean up. If a value turns the chart's custom
        resources off, install with them off, and then upgrade with them on. Otherwise move the CRD out of the chart
        into one of its own, install that first, and then the rest.
      cost: >-
        Nothing is lost on this cluster. On a cluster whose release already has the CRD, an upgrade to the chart without
        it deletes the CRD and every object of its kind, unless the live CRD has the annotation helm.sh/resource-policy:
        keep by then.
      steps:
        - install: {release: crds, chart: split-crds, wait: true}
        - install: {chart: split}
        - expect: {read: present, of: Sprocket/example}

  - name: crds-folder
    role: fix
    summary: The CRD is in crds/, which Helm installs before it looks at templates/
    tradeoff: Upgrades never update a CRD that is in crds/.
    steps:
      - install: {}
      - &small {expect: {read: present, of: Sprocket/example, field: .spec.size, equals: small}}
    stages:
      from-naive:
        cost: Upgrading a naive release deletes the CRD, and every Sprocket with it, while Helm reports deployed.
        expect:
          - expect: {release: deployed, text: revision 3}
          - symptom: {state: Deleted, of: CustomResourceDefinition/sprockets.crd-with-resource.shoal.example.com}
          - expect: {state: Deleted, of: Sprocket/example}
      uninstall: &crd-stays
        cost: Uninstall leaves the CRD behind.
        expect:
          - symptom: {leftovers: some, equals: CustomResourceDefinition/sprockets.crd-with-resource.shoal.example.com}

  - name: split
    role: fix
    recommended: true
    summary: The CRD is in a release of its own, installed first
    tradeoff: >-
      There are two releases to install in order. To move a naive release over, install the CRD's release with
      --take-ownership (and --force-conflicts under Helm 4) before upgrading the application, so that the CRD has
      helm.sh/resource-policy: keep by the time the old release lets go of it.
    steps:
      - install: {release: crds, chart: split-crds, wait: true}
      - install: {}
      - *small
    stages:
      # The new release takes the CRD over, and marks it to be kept, before the old one lets go of it.
      from-naive:
        steps:
          # How a naive release comes to exist: the CRD came in one revision, and the Sprocket in a later one.
          - &crd-alone {install: {chart: naive, set: {createSprocket: false}, wait: true}}
          - &then-resource {upgrade: {chart: naive}}
          - *small
          - install: {release: crds, chart: split-crds, takeOwnership: true, forceConflicts: true}
          - upgrade: {}
        expect:
          - *small
          - expect: {release: deployed, of: Release/demo, text: revision 3}
          - never: {request: delete, of: CustomResourceDefinition/*, since: start}
          - never: {state: Deleted, of: Sprocket/example, since: start}
      uninstall: *crd-stays

life:
  naive: [*crd-alone, *then-resource, *small]
  change: {size: large}
  changed:
    - expect: {read: present, of: Sprocket/example, field: .spec.size, equals: large}
  original: [*small]
  working:
    - expect: {read: present, of: Sprocket/example}
