# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: webhook-not-ready
title: A chart's webhook refuses the chart's own custom resource
story: >-
  An operator's chart has a validating webhook that fails closed, the Deployment that serves it, and a default custom
  resource. The first install fails with "failed calling webhook". A minute later, an upgrade to the same chart works.
cause: >-
  Helm sends the webhook's configuration and then the custom resource, without waiting for the server to start. Helm 4
  sorts webhook configurations before every custom resource. Helm 3 sorts them among the custom resources, by the
  alphabet, so there it depends on the name of the kind.
labels: [catalogue, ordering]
rules: [webhook-not-ready]
charts: ../../charts/webhook-not-ready

# The API server starts to use a new webhook a moment after it has stored it, and gives no sign of that.
hold:
  object: Widget/default
  limit: 2s

variants:
  - name: naive
    role: naive
    summary: The webhook matches a custom resource of the same release, a Widget
    steps:
      - &no-pods {apply: {file: no-pods.yaml}, forcing: true}
      - &in-force {require: {read: present, of: ResourceQuota/no-pods, field: .status.hard.pods, equals: "0"}, forcing: true}
      - install: {}
      - symptom: &refused
          helm: failed
          text: failed calling webhook "validate.webhook-not-ready.shoal.example.com"*connection refused
          within: 1s
      - expect: {read: absent, of: Widget/default, within: 1s}
      - &let-start {delete: {of: ResourceQuota/no-pods}, forcing: true}
      - &user {apply: {file: user.yaml}}
    rescue:
      summary: >-
        The install has sent all but the resources that the webhook refused, so do not uninstall. Wait until the
        webhook's server is ready, and if it does not become so, mend that first. Then upgrade the failed release, which
        makes the missing resources. The same chart and values will do for that.
      cost: >-
        If the chart draws a new certificate each time it is rendered, the upgrade can be refused again, until the
        server has loaded that one. If a first install has failed, its post-install hooks have not run, and an upgrade
        runs only upgrade hooks.
      steps:
        - require: {read: ready, of: Deployment/webhook}
        - &submits
          expect: {exec: succeeded, of: Pod/user, command: [kubectl, create, --dry-run=server, --validate=false, -f, /files/widget.yaml]}
        - upgrade: {chart: exempt}
        - expect: {read: present, of: Widget/default}

  - name: gadget
    role: attempt
    summary: The custom resource is a Gadget, a kind that comes before ValidatingWebhookConfiguration in the alphabet
    differs:
      worksOn: 3
      note: Helm 3 sorts webhook configurations among the custom resources by the alphabet; Helm 4 puts them first.
    hold:
      object: Gadget/default
      limit: 2s
    steps:
      - *no-pods
      - *in-force
      - install: {}
      - {expect: {request: create, of: Gadget/default, before: {request: create, of: ValidatingWebhookConfiguration/*}}, only: 3}
      - {expect: {read: present, of: Gadget/default, within: 1s}, only: 3}
      - {expect: {request: create, of: ValidatingWebhookConfiguration/*, before: {request: "*", of: Gadget/default}}, only: 4}
      - {symptom: *refused, only: 4}

  - name: exempt
    role: fix
    recommended: true
    summary: The chart's own Widget has a label that the webhook's objectSelector leaves out
    tradeoff: >-
      Any other resource that is given the label also goes unvalidated. After a failed naive install, wait until the
      webhook is serving before you upgrade to this chart.
    steps:
      - *no-pods
      - *in-force
      - install: {}
      - &small {expect: {read: present, of: Widget/default, field: .spec.size, equals: "1"}}
      - *let-start
      - *user
      - *submits
      - &validated {expect: {log: admitted Widget/mine}}
    stages:
      upgrade:
        cost: The webhook never sees the chart's own Widget, even once it is serving.
        expect:
          - expect: {read: present, of: Widget/default, field: .spec.size, equals: "2"}
          - *submits
          - *validated
          - never: {log: admitted Widget/default}
          - &same-certificate {never: {state: Updated, of: Secret/webhook-tls}}
      uninstall:
        cost: The CRD is in crds/, so uninstall leaves it behind.
        expect:
          - symptom: {leftovers: some, equals: CustomResourceDefinition/widgets.webhook-not-ready.shoal.example.com}

life:
  # No hold applies here, so the naive install may get through. Either way the upgrade comes once the server answers.
  naive:
    - install: {chart: naive, background: true}
    - expect: {request: "*", of: Widget/default}
    - expect: {read: ready, of: Deployment/webhook}
    - *user
    - *submits
  change: {size: 2}
  original: [*small]
  working:
    - *small
    - *submits
    - *validated
    - *same-certificate
