# The core of Argo CD: its controller, its repo server and Redis, in one pod. The CRDs need no schema to work.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applications.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Application, plural: applications}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: appprojects.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: AppProject, plural: appprojects}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec:
  sourceRepos: ["*"]
  sourceNamespaces: ["shoal-*"]
  destinations: [{server: "*", namespace: "*"}]
  clusterResourceWhitelist: [{group: "*", kind: "*"}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data:
  # Argo CD watches every kind once for each case. These change all the time, and no chart makes them.
  resource.exclusions: |
    - {apiGroups: ["", events.k8s.io, discovery.k8s.io, coordination.k8s.io], kinds: [Event, Endpoints, EndpointSlice, Lease]}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: "${key}"}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: argocd}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shoal-argocd}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: argocd, namespace: shoal-argocd}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: argocd}
spec:
  selector: {matchLabels: {app: argocd}}
  template:
    metadata: {labels: {app: argocd}}
    spec:
      serviceAccountName: argocd
      terminationGracePeriodSeconds: 1
      containers:
        - name: controller
          image: ${argocd}
          command: [/usr/local/bin/argocd]
          args: ["--repo-server=127.0.0.1:8081", --repo-server-plaintext, "--redis=127.0.0.1:6379", "--application-namespaces=shoal-*"]
          env:
            - {name: ARGOCD_BINARY_NAME, value: argocd-application-controller}
            - {name: ARGOCD_GPG_ENABLED, value: "false"}
            - {name: HOME, value: /tmp}
            - {name: GOGC, value: "250"}
            - {name: GOMAXPROCS, value: "1"}
          startupProbe: {tcpSocket: {port: 8082}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
        - name: repo-server
          image: ${argocd}
          command: [/usr/local/bin/argocd]
          args: [--address=127.0.0.1, --disable-tls, "--redis=127.0.0.1:6379"]
          env:
            - {name: ARGOCD_BINARY_NAME, value: argocd-repo-server}
            - {name: ARGOCD_GPG_ENABLED, value: "false"}
            - {name: HOME, value: /tmp}
            - {name: GOGC, value: "250"}
            - {name: GOMAXPROCS, value: "1"}
          startupProbe: {tcpSocket: {port: 8084}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
        - name: redis
          image: ${redis}
          command: [redis-server, --bind, 127.0.0.1, --save, ""]
