# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: mount-race
title: The first pod cannot mount a SecretProviderClass from its own chart
story: >-
  A chart has a Deployment of two replicas that mount a secret through the Secrets Store CSI driver, and the
  SecretProviderClass that the volume names. Installed with Helm, the first pod fails to mount. The second runs, and
  so does a replacement for the first. With kubectl apply, all is well.
cause: >-
  Helm sends objects in a fixed order of kinds, and kinds that it does not know go last. The Deployment is therefore
  sent before the class. If the first pod reaches the kubelet in that gap, the driver finds no class. The kubelet
  tries again, so the pod heals by itself, and later pods never see the gap.
labels: [incident, ordering]
rules: [late-dependency]
charts: ../../charts/mount-race
addons: [csi]

# A slow API server: the class is delayed until the first pod has tried to mount. The second pod waits for the class.
hold:
  object: SecretProviderClass/secret-provider-class
  until: [{event: FailedMount}]
  podsMeanwhile: 1

variants:
  - name: naive
    role: naive
    summary: The SecretProviderClass is an ordinary object of the chart
    steps:
      - install: {}
      - symptom: &class-not-found
          event: FailedMount
          of: Deployment/app
          pod: 1
          equals: >-
            MountVolume.SetUp failed for volume "mysecrets" : rpc error: code = Unknown desc = failed to get
            secretproviderclass ${namespace}/secret-provider-class, error:
            SecretProviderClass.secrets-store.csi.x-k8s.io "secret-provider-class" not found
          before: {state: Running, of: Deployment/app, pod: 1}
      - expect: {state: Running, of: Deployment/app, pod: 1, measure: healed}
      - &first-reads {expect: {log: read the secret password, of: Deployment/app, pod: 1}}
      - &second-reads {expect: {log: read the secret password, of: Deployment/app, pod: 2}}
      - {never: {event: FailedMount, of: Deployment/app, pod: 2}, forcing: true}
      - delete: {of: Deployment/app, pod: 1, background: true}
      - expect: {log: read the secret password, of: Deployment/app, pod: 3}
      - never: {event: FailedMount, of: Deployment/app, pod: 3}
    rescue:
      summary: >-
        Type nothing. The kubelet tries the mount again, and the pod starts by itself once the class is there. If the
        event goes on for minutes, the class is missing for another reason: check that the pod's own namespace has one
        of the name that the event gives.

  - name: azure-provider
    role: attempt
    summary: The naive chart with Azure's provider, which makes no difference
    addons: [azure-keyvault]
    steps:
      - vault: {name: "${namespace}-password", value: "${secret.password}"}
      - install: {chart: naive, set: {provider: azure}}
      - symptom: *class-not-found
      - *first-reads
      - *second-reads

  - name: kubectl
    role: control
    summary: The same manifests through kubectl apply, with the SecretProviderClass first
    steps:
      - apply: {chart: naive, first: [SecretProviderClass]}
      - *first-reads
      - *second-reads
      - &clean {never: {event: FailedMount, since: start}}

  - name: hook
    role: fix
    summary: The SecretProviderClass is a pre-install hook
    steps:
      - install: {}
      - *first-reads
      - *second-reads
      - *clean
    stages:
      from-naive:
        cost: Upgrading a naive release deletes the class while Helm reports deployed, so no new pod can start.
        steps:
          - install: {chart: naive}
          - &rolled-out {expect: {read: ready, of: Deployment/app}}
          - upgrade: {}
          - expect: {release: deployed, text: revision 2}
          - expect: {read: absent, of: SecretProviderClass/secret-provider-class}
          - delete: {of: Deployment/app, pod: 1}
        expect:
          - symptom: {event: FailedMount, of: Deployment/app, pod: 3, text: '"secret-provider-class" not found'}
      upgrade:
        cost: An upgrade does not update the class, so pods miss the secret that the new values name.
        expect:
          - expect: {read: present, of: SecretProviderClass/secret-provider-class, field: .spec.parameters.objects, equals: password}
          - symptom: {log: the secret token is missing, of: Deployment/app}
          - *rolled-out
      uninstall:
        cost: Uninstall leaves the class behind.
        expect:
          - symptom: {leftovers: some, equals: SecretProviderClass/secret-provider-class}

  - name: split
    role: fix
    recommended: true
    summary: The SecretProviderClass is in a release of its own, installed first
    tradeoff: >-
      There are two releases, and the class's must be upgraded and rolled back first. To move a naive release over,
      install the class's release with --take-ownership (and --force-conflicts under Helm 4) and with
      helm.sh/resource-policy: keep on the class, which the example's value adopting=true adds. Then upgrade the
      application, which without that annotation DELETES the class. Last, upgrade the class's release with that value
      off.
    steps:
      - install: {release: class, chart: split-class}
      - install: {}
      - *first-reads
      - *second-reads
      - *clean
    stages:
      # The new release takes the class over, and marks it to be kept, before the old one lets go of it.
      from-naive:
        steps:
          - install: {chart: naive}
          - *rolled-out
          - install: {release: class, chart: split-class, takeOwnership: true, forceConflicts: true, set: {adopting: true}}
          - upgrade: {}
          - upgrade: {release: class, chart: split-class}
          - delete: {of: Deployment/app, pod: 1}
        expect:
          - expect: {log: read the secret password, of: Deployment/app, pod: 3}
          - never: {state: Deleted, of: SecretProviderClass/*, since: start}
      # The class goes first in both directions, since new pods mount it at once.
      rollback:
        steps:
          - rollback: {release: class}
          - rollback: {}

secrets: [password]

life:
  change: {secret: token}
  changed:
    - expect: {log: read the secret token, of: Deployment/app}
  original:
    - expect: {log: read the secret password, of: Deployment/app}
  working:
    - *rolled-out
    - expect: {read: present, of: SecretProviderClass/secret-provider-class}
    - never: {log: is missing}
