# A user of the operator: a pod with kubectl, a Widget to submit, and the right to submit it.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: user
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: user
rules:
  - {apiGroups: [webhook-not-ready.shoal.example.com], resources: [widgets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: user
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: user}
subjects:
  - {kind: ServiceAccount, name: user}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: user
data:
  widget.yaml: |
    apiVersion: webhook-not-ready.shoal.example.com/v1
    kind: Widget
    metadata:
      name: mine
---
apiVersion: v1
kind: Pod
metadata:
  name: user
spec:
  serviceAccountName: user
  terminationGracePeriodSeconds: 1
  containers:
    - name: kubectl
      image: registry.k8s.io/kubectl:v1.37.2
      args: [proxy] # only to stay running
      volumeMounts:
        - {name: files, mountPath: /files}
  volumes:
    - name: files
      configMap: {name: user}
