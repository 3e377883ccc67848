# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: refused-manifest
title: A value loses its quotes in the template, and the manifest is refused
story: >-
  A chart passes a number of workers to its container in a variable. The value is quoted in values.yaml, and the chart
  renders well. The install fails, because the API server was sent a number where it wants a string.
cause: >-
  A template makes text, and the quotes in values.yaml are gone by the time that it prints the value. A bare 4 is a
  number in YAML. Rendering shows only that the text is YAML, and its types are judged later, by the API server.
labels: [catalogue, validation]
rules: [invalid-field, duplicate-key, unserved-api]
charts: ../../charts/refused-manifest

variants:
  - name: naive
    role: naive
    summary: The template prints the string "4" without quotes, so a variable's value is a number
    remedy: >-
      Print the string with quote. The quotes must be in the template, since those in values.yaml are gone by then.
    tradeoff: None.
    rules: [invalid-field]
    differs:
      note: Helm 3 passes on the error of a JSON decoder. Helm 4's server-side apply also names the variable.
    steps:
      - &wrong-type {install: {chart: naive}}
      - symptom: {helm: failed, text: cannot unmarshal number into Go struct field*value of type string, within: 1s}
        only: 3
      - symptom: {helm: failed, text: 'env[name="WORKERS"].value: expected string', within: 1s}
        only: 4
      - &failed {expect: {release: failed, text: revision 1}}
    rescue:
      summary: >-
        Find the field that the error names, print its value with quote in the template, and upgrade. A first install
        that has failed can be upgraded too, so there is no need to uninstall. If you cannot change the chart, put a
        pair of double quotes inside the value itself, so that the template prints them. Take those out again once the
        chart quotes the value.
      cost: If a first install has failed, its post-install hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: quoted}
        - expect: {read: present, of: Deployment/app, field: &env "..env[*].value", equals: "4"}

  - name: recreate-with-rolling
    role: naive
    summary: A value sets the strategy to Recreate, and the template still prints the settings of a rolling update
    title: The strategy is set to Recreate, and the template still prints rollingUpdate
    story: A user sets the chart's strategy to Recreate. The chart renders, and the install is refused.
    cause: >-
      The template takes the type from the values, and always prints the settings of a rolling update. The API server
      does not allow those beside Recreate.
    remedy: Print rollingUpdate only for the strategy RollingUpdate.
    tradeoff: None.
    rules: [invalid-field]
    steps:
      - install: {set: {strategy: Recreate}}
      - symptom:
          helm: failed
          text: "spec.strategy.rollingUpdate: Forbidden: may not be specified when strategy `type` is 'Recreate'"
          within: 1s
    rescue:
      summary: >-
        If the application can bear an old and a new pod at once, set the strategy back to RollingUpdate in your values,
        and upgrade. If it needs Recreate, change the template so that it leaves rollingUpdate out for that strategy,
        and upgrade. A first install that has failed can be upgraded too, so there is no need to uninstall.
      cost: >-
        With Recreate, every rollout stops all the old pods before it starts a new one. If a first install has failed,
        its post-install hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: rolling-only, set: {strategy: Recreate}}
        - expect: {read: present, of: Deployment/app, field: .spec.strategy.type, equals: Recreate}

  - name: duplicate-env-or-port
    role: naive
    summary: A variable is listed twice, and then a port too, while server-side apply wants each of them once
    title: Helm 4 refuses a variable or a port that is listed twice
    story: >-
      A user overrides one of the chart's variables by listing it again. That has always worked with Helm 3. Helm 4
      refuses the install, and does the same where two ports have one number.
    cause: >-
      Server-side apply, which Helm 4 uses, tells the items of these lists apart by their name or their port, and
      refuses two with the same one. Helm 3 sends both, and the last variable wins.
    remedy: >-
      Merge the chart's variables with those of the values, with the values first so that they win. Where two ports have
      the same number, print only one of them.
    tradeoff: >-
      The variables are printed in the order of their names, which matters if one refers to another with $(NAME). A
      Service or a probe can no longer use the name of a port that is left out. If Helm 3 has installed a variable
      twice, upgrade that release twice, since the first patch takes out both entries.
    rules: [duplicate-key]
    differs:
      worksOn: 3
      note: Helm 3 creates the Deployment with both entries, and so does Helm 4 with --server-side=false.
    steps:
      - install: {}
      - symptom: {helm: failed, text: 'env: duplicate entries for key [name="WORKERS"]', within: 1s}
        only: 4
      - {upgrade: {set: {metricsPort: 8080}}, only: 4}
      - symptom: {helm: failed, text: "ports: duplicate entries for key [containerPort=8080", within: 1s}
        only: 4
      - {expect: {read: present, of: Deployment/app, field: *env, equals: 4 16}, only: 3}
      # The patch that takes out one of the two entries takes out both. The next upgrade brings the variable back.
      - {upgrade: {chart: listed-once}, only: 3}
      - {never: &has-workers {read: present, of: Deployment/app, field: ".spec.template.spec.containers[0]", text: WORKERS}, only: 3}
      - {upgrade: {chart: listed-once}, only: 3}
      - {expect: *has-workers, only: 3}
    rescue:
      summary: >-
        Take the repeated variable or port, which the error names, out of your values, and upgrade. If you need the
        override, set it through the chart's own value for that setting, or upgrade to a chart that lists each entry
        once. As a stopgap, Helm 4 sends both entries if it is given --server-side=false. A first install that has
        failed can be upgraded too, so there is no need to uninstall.
      cost: >-
        If Helm 3 has already installed a variable twice, the patch that takes out one entry takes out both. The new
        pods then lack the variable until you upgrade a second time. If a first install has failed, its post-install
        hooks have not run, and an upgrade runs only upgrade hooks.
      steps:
        - upgrade: {chart: listed-once}
        - expect: {read: present, of: Deployment/app, field: *env, equals: "16"}
      afterwards:
        - upgrade: {chart: listed-once, set: {metricsPort: 8080}}
        - expect: {read: present, of: Deployment/app, field: "..ports[*].containerPort", equals: "8080"}

  - name: nameless-list-item
    role: naive
    summary: An empty value leaves a pull secret with no name, and Helm 3 needs that name to work out an upgrade
    title: A pull secret with no name installs, and then blocks every upgrade with Helm 3
    story: >-
      A value for the pull secret is left empty. The chart installs. Every upgrade with Helm 3 then fails, even one
      that gives the secret a name.
    cause: >-
      The template prints a list with one item whose name is empty, and the API server stores it with no name at all.
      Helm 3 works out an upgrade's patch by itself. It matches items by their names, and stops at one that has none.
    remedy: Print imagePullSecrets only if there is a name for it.
    tradeoff: None.
    rules: [duplicate-key]
    differs:
      worksOn: 4
      note: Both majors install it. Only Helm 3 works out a patch of its own, and so fails at the upgrade.
    steps:
      - install: {}
      - upgrade: {set: {workers: 8}}
      - symptom: &no-key {helm: failed, text: "does not contain declared merge key: name", within: 1s}
        only: 3
      # A name comes too late, since the item in the cluster still has none.
      - {upgrade: {set: {workers: 8, registrySecret: pull-login}}, only: 3}
      - {expect: *no-key, only: 3}
      - {expect: {read: present, of: Deployment/app, field: *env, equals: "8"}, only: 4}
    rescue:
      summary: >-
        To give the secret a name does not help yet, since the item in the cluster still has none. First upgrade with a
        chart or values that leave the whole list imagePullSecrets out, which removes that item. If the pods need a pull
        secret, name it in a second upgrade.
      cost: >-
        Each of these upgrades changes the pod template, and so replaces the pods. Pods that need a secret from that
        list cannot pull their image until the second upgrade.
      steps:
        - upgrade: {chart: named-or-none, set: {workers: 8}}
        - expect: {read: present, of: Deployment/app, field: *env, equals: "8"}

  - name: unknown-field
    role: naive
    summary: A container's setting, readOnlyRootFilesystem, stands in the pod's securityContext, which has no such field
    title: A field in the wrong place is dropped under Helm 3, and refused under Helm 4
    story: >-
      A chart sets readOnlyRootFilesystem for the pod. With Helm 3 it installs, and the file system is not read-only.
      With Helm 4 the install fails.
    cause: >-
      The field belongs to a container's securityContext, and the pod's has no such field. The API server drops an
      unknown field from Helm 3's request, and refuses it in Helm 4's server-side apply.
    remedy: Move the field to where the schema has it, which here is the container's securityContext.
    tradeoff: A setting that Helm 3 has been losing now takes effect, and the application must cope with it.
    rules: [invalid-field]
    differs:
      note: Helm 4 fails. Helm 3 succeeds, and the API server drops the setting.
    steps:
      - install: {}
      - symptom: {read: present, of: Deployment/app, field: .spec.template.spec.securityContext, equals: "{}"}
        only: 3
      - symptom: {helm: failed, text: "readOnlyRootFilesystem: field not declared in schema", within: 1s}
        only: 4
    rescue:
      summary: >-
        Helm 4's error names the field, and kubectl explain shows where the schema has it. Move it there, in the
        template or in the values that supply it, and upgrade. If the application may not cope with the setting, take
        the field out for now, which is how it has run under Helm 3. A first install that has failed can be upgraded
        too, so there is no need to uninstall.
      cost: >-
        Once it is moved, the setting takes effect for the first time, and a change of the pod template replaces the
        pods. If a first install has failed, its post-install hooks have not run, and an upgrade runs only upgrade
        hooks.
      steps:
        - upgrade: {chart: container-field}
        - expect: {read: present, of: Deployment/app, field: ..securityContext.readOnlyRootFilesystem, equals: "true"}

  - name: duplicate-yaml-key
    role: naive
    summary: A label from the values repeats one of the chart's, and Flux's post-renderer refuses a repeated key
    title: Flux refuses a repeated YAML key that Helm alone accepts
    story: >-
      A user overrides one of the chart's labels by giving it again. With the helm command that works. Under Flux the
      HelmRelease is not ready.
    cause: >-
      The template prints its own labels and then the user's, so one key stands twice. Helm alone takes the last
      value. Flux passes each manifest through a post-renderer, which refuses a repeated key.
    remedy: >-
      Merge the chart's labels with those of the values, and print the result once. With merge the first mapping wins,
      so put the selector's labels first, then the user's, and then the chart's defaults.
    tradeoff: The labels are printed in the order of their names.
    rules: [duplicate-key]
    addons: [flux]
    steps:
      - commit: {}
      - symptom:
          state: NotReady
          of: HelmRelease/demo
          text: mapping key "tier" already defined
          before: {release: deployed}
    rescue:
      summary: >-
        Flux has stopped before it sent the manifests, so whatever was running is as it was. Take the key that the error
        names out of the HelmRelease's values, and commit that. If you need the override, commit a chart that merges the
        labels and prints each key once.
      cost: Without the override, the label has the chart's own value.
      steps:
        - commit: {chart: merged-labels}
        - expect: {release: deployed}
        - &front {expect: {read: present, of: Deployment/app, field: .spec.template.metadata.labels.tier, equals: front}}

  - name: plain-helm
    role: control
    summary: Helm alone installs the chart with the repeated key, and the last value wins
    steps:
      - install: {chart: duplicate-yaml-key}
      - *front

  - name: removed-api
    role: naive
    summary: The PodDisruptionBudget is of policy/v1beta1, which Kubernetes no longer serves
    title: A chart uses an API version that Kubernetes no longer serves
    story: >-
      A chart that has worked for years is refused on a newer cluster. Helm says to "ensure CRDs are installed first",
      although the kind is one of Kubernetes' own.
    cause: >-
      Before it sends anything, Helm looks up the kind of every object on the API server. Kubernetes has removed
      policy/v1beta1, and serves PodDisruptionBudget only as policy/v1. No CRD is missing.
    remedy: >-
      Set apiVersion in the template to a version that the cluster serves for this kind, which kubectl api-resources
      shows.
    tradeoff: >-
      The chart no longer installs on a cluster that is too old for that version. Fields can differ between versions:
      in policy/v1 an empty selector matches every pod.
    rules: [unserved-api]
    steps:
      - install: {}
      - symptom: {helm: failed, text: no matches for kind "PodDisruptionBudget" in version "policy/v1beta1", within: 1s}
      - &nothing-sent {never: {request: create, of: Deployment/app}}
      - &no-record {never: {release: "*"}}
    rescue:
      summary: >-
        Helm has recorded no revision and sent nothing from the templates, so there is nothing to clear away. Take a
        version of the chart that uses the served API, or change apiVersion in the template, and run your install or
        upgrade again. An upgrade still fails if the installed revision has the removed version too, and its error then
        speaks of the current release manifest. In that case do not uninstall. Save a copy of the release's record
        Secrets, rewrite the record with the Helm plugin mapkubeapis, and then upgrade.
      steps:
        - install: {chart: current-api}
        - &budget {expect: {read: present, of: PodDisruptionBudget/app}}

  - name: foreign-crd
    role: naive
    summary: The chart always has a PodMonitor, a kind that exists only where its operator is installed
    title: A chart has a custom resource whose operator is not in the cluster
    story: A chart installs on its authors' cluster. On another one Helm refuses it, for the kind PodMonitor.
    cause: >-
      Before it sends anything, Helm looks up the kind of every object on the API server. PodMonitor exists only where
      the Prometheus Operator's CRDs are installed, and the chart always renders one.
    remedy: Print the object only if .Capabilities.APIVersions.Has finds its group, version and kind.
    tradeoff: >-
      Nothing says when it has been left out. It arrives with the first upgrade after its operator has been installed.
      By default helm template does not ask the cluster, and leaves it out unless --api-versions names the kind.
    rules: [unserved-api]
    steps:
      - install: {}
      - symptom:
          helm: failed
          text: no matches for kind "PodMonitor" in version "monitoring.coreos.com/v1"
          within: 1s
      - *nothing-sent
      - *no-record
    rescue:
      summary: >-
        Helm has recorded no revision and sent nothing from the templates, so there is nothing to clear away. If you can
        do without the object, switch it off in the values, or take a chart that renders it only where its kind exists.
        If you need it, first install the operator that brings its CRD. Then run your install or upgrade again.
      steps:
        - install: {chart: optional-monitor}
        - &present {expect: {read: present, of: Deployment/app}}

  - name: valid
    role: fix
    recommended: true
    summary: Strings are quoted, overrides are merged, and optional parts are printed only where they apply
    tradeoff: >-
      On a cluster without the kind, the PodMonitor is left out and nothing says so. It arrives with the first upgrade
      after its operator has been installed.
    steps:
      - install: {}
      - &four {expect: {read: present, of: Deployment/app, field: *env, equals: "4"}}
      - *budget

life:
  naive: [*wrong-type, {expect: {helm: failed, within: 1s}}, *failed]
  change: {workers: 8}
  changed: [{expect: {read: present, of: Deployment/app, field: *env, equals: "8"}}]
  original: [*four]
  working: [*present, *budget]
