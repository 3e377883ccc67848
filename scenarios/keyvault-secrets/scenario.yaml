# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: keyvault-secrets
title: Grafana's OAuth secret moves from Helm's values to Azure Key Vault
story: >-
  Grafana signs users in with Azure AD, and its OAuth client secret is a value of the monitoring chart. Everything
  works, until someone notices who else can read that value. It is to move into Azure Key Vault. The Secrets Store CSI
  driver and its Azure provider are real here; the vault is an emulator, and Grafana is a stand-in.
cause: >-
  Helm stores every revision's values and manifests in a Secret, gzipped and in base64, so whoever may read Secrets in
  the namespace can read the value, in old revisions too. With the CSI driver the value never passes through Helm.
labels: [catalogue, secrets]
rules: [synced-secret-never-mounted]
charts: ../../charts/keyvault-secrets
release: monitoring
addons: [azure-keyvault]
secrets: [client, rotated, wrong]

variants:
  - name: naive
    role: naive
    summary: The client secret is a value, and can be read from the release record
    steps:
      - &store {vault: {name: "${namespace}-grafana", value: "${secret.client}"}}
      - &in-values {install: {chart: naive, values: [application.yaml, secret-in-values.yaml]}}
      - &token {expect: {log: obtained a token with secret number 1, of: Deployment/grafana}}
      - &recorded {symptom: {search: found, value: "${secret.client}", of: Release/monitoring, within: 1s}}
    rescue:
      summary: >-
        Treat the secret as leaked: have a new one issued, and store that in the vault. Install the
        SecretProviderClass, and then upgrade to a chart that mounts it, as shown below. Give that upgrade your values
        without the secret, since --reuse-values, or giving no values at all, carries it over. Revoke the old secret
        once the new one works, or at the start if you suspect misuse.
      cost: >-
        Earlier revisions and commits still hold the old secret, and no upgrade changes that. Once it is revoked,
        sign-in fails for any pod that still uses it, and after a rollback to one of those revisions.
      steps:
        - vault: {name: "${namespace}-grafana", value: "${secret.rotated}"}
        - install: {release: class, chart: keyvault-class, values: [application.yaml]}
        - upgrade: {chart: keyvault, values: [application.yaml]}
        - expect: {log: obtained a token with secret number 1, of: Deployment/grafana, pod: 2}
        - expect: {search: absent, value: "${secret.rotated}", of: Release/monitoring, within: 1s}

  - name: env-without-mount
    role: attempt
    summary: The pod reads a Secret that the driver is to sync from the vault (secretObjects), but mounts no volume
    title: A Secret that the CSI driver is to sync from a vault never appears
    story: >-
      A SecretProviderClass has secretObjects, and a pod reads that Secret through its environment. Syncing is on in
      the driver. The pod never starts, and there is no such Secret.
    cause: >-
      The driver reads the vault only for a pod that mounts the class as a volume. secretObjects copies what has been
      mounted, so with no mount there is no Secret.
    remedy: >-
      Mount the class in the pod, even if the program does not read the files. Add a csi volume with the driver
      secrets-store.csi.k8s.io, readOnly: true and the class's name in volumeAttributes.secretProviderClass, and give
      the container a volumeMount for it. If the provider logs in as a service principal, name its Secret in the
      volume's nodePublishSecretRef. The example chart has all that behind its own value vault.mount.
    tradeoff: The value is in a Secret again, and on a first install the class can race with the pod.
    rules: [synced-secret-never-mounted]
    steps:
      - *store
      - install: {values: [application.yaml]}
      - symptom:
          state: CreateContainerConfigError
          of: Deployment/grafana
          text: secret "grafana-oauth" not found
          before: {state: Running, of: Deployment/grafana}
      - expect: {read: present, of: SecretProviderClass/grafana-oauth, field: ".spec.secretObjects[0].secretName", equals: grafana-oauth}
      - never: {state: Created, of: Secret/grafana-oauth, for: 3s}
    rescue:
      summary: >-
        Upgrade so that the pod mounts the class as a volume, by a value if your chart has one for that, or else by
        the change described below. The driver creates the Secret when the new pod mounts the volume, and the pod then
        starts.
      steps:
        - upgrade: {values: [application.yaml], set: {vault.mount: true}}
        - expect: {state: Created, of: Secret/grafana-oauth}
        - *token

  - name: wrong-credentials
    role: attempt
    summary: The driver has a wrong secret for the service principal that reads the vault, so the mount fails
    title: A pod cannot mount a vault's secret, since the driver's own credentials are wrong
    story: A pod stays in ContainerCreating, with FailedMount events. It looks like the mount race, and does not heal.
    cause: >-
      The provider logs in to Azure with the Secret that the volume names in nodePublishSecretRef. That holds a wrong
      or expired client secret, and the provider passes Azure's refusal on. The mount race says "failed to get
      secretproviderclass" instead.
    remedy: >-
      The chart is sound. Have nodePublishSecretRef name a Secret, in the pod's namespace, that has a valid client
      secret of the service principal. In the example it is enough to drop the value that named the wrong one.
    tradeoff: That Secret is made outside the chart, and must be renewed before it expires.
    steps:
      - *store
      - apply: {file: wrong-credentials.yaml}
      - &class {install: {release: class, chart: keyvault-class, values: [application.yaml]}}
      - install: {chart: keyvault, values: [application.yaml], set: {vault.credentials: wrong-credentials}}
      - symptom:
          event: FailedMount
          of: Deployment/grafana
          text: "AADSTS7000215: Invalid client secret provided"
          before: {state: Running, of: Deployment/grafana}
      - never: {event: FailedMount, text: failed to get secretproviderclass, since: start}
    rescue:
      summary: >-
        Find the Secret that the pod's volume names in nodePublishSecretRef. If it is the right Secret, put a valid
        clientid and clientsecret into it, and the pod starts at the kubelet's next try. If it is the wrong one,
        upgrade with the name of the right one, as the example does by going back to its chart's default.
      steps:
        - upgrade: {chart: keyvault, values: [application.yaml]}
        - *token

  - name: keyvault
    role: fix
    recommended: true
    summary: The pod reads the secret from a read-only mount, whose SecretProviderClass is in an earlier release
    tradeoff: >-
      There are two releases, of which the SecretProviderClass's goes first, and the Secret of the service principal
      that reads the vault must be made outside the chart. The mounted file follows a rotation only if the driver has
      enableSecretRotation on, and a real Grafana, which was not run here, reads the file once and so also needs a
      restart.
    steps:
      - *store
      - *class
      - install: {values: [application.yaml]}
      - &read-only {expect: {log: "a write to the secret's folder was refused: read-only file system", of: Deployment/grafana}}
      - *token
      - &prometheus {expect: {read: ready, of: Deployment/prometheus}}
      - expect: {search: absent, value: "${secret.client}", of: Release/monitoring, within: 1s}
      - expect: {search: absent, value: "${secret.client}", of: Release/class, within: 1s}
      - expect: {read: absent, of: Secret/grafana-oauth, within: 1s}
      - &rotate {vault: {name: "${namespace}-grafana", value: "${secret.rotated}"}}
      - expect: {log: obtained a token with secret number 2, of: Deployment/grafana, pod: 1}
      - never: {event: FailedMount, text: failed to get secretproviderclass, since: start}
    stages:
      from-naive:
        cost: Earlier revisions still hold the old secret, so it has to be rotated.
        steps:
          - *store
          - *in-values
          - *token
          - *rotate
          - *class
          - upgrade: {values: [application.yaml]}
        expect:
          - expect: {log: obtained a token with secret number 1, of: Deployment/grafana, pod: 2}
          - &grafana {expect: {read: ready, of: Deployment/grafana}}
          - expect: {read: absent, of: Secret/grafana-oauth}
          - expect: {search: absent, value: "${secret.rotated}", of: Release/monitoring, within: 1s}
          - *recorded

  - name: gitops
    role: control
    summary: Under Flux the secret is not in Git, and the same search finds it once the naive values are committed
    addons: [flux]
    steps:
      - *store
      - commit: {release: class, chart: keyvault-class, values: [application.yaml]}
      - expect: {release: deployed, of: Release/class}
      - commit: {chart: keyvault, values: [application.yaml]}
      - *token
      - expect: {search: absent, value: "${secret.client}", of: Git, within: 1s}
      - commit: {chart: naive, values: [application.yaml, secret-in-values.yaml]}
      - expect: {search: found, value: "${secret.client}", of: Git, within: 1s}

life:
  change: {grafana.logLevel: debug}
  changed:
    - expect: {read: ready, of: Deployment/grafana, field: ".spec.template.spec.containers[0].env[0].value", equals: debug}
  original:
    - expect: {read: ready, of: Deployment/grafana, field: ".spec.template.spec.containers[0].env[0].value", equals: info}
  working: [*read-only, *token, *grafana, *prometheus]
