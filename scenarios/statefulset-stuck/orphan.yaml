# What a person would type: kubectl delete statefulset db --cascade=orphan
apiVersion: v1
kind: ServiceAccount
metadata:
  name: orphan
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: orphan
rules:
  - {apiGroups: [apps], resources: [statefulsets], verbs: [get, list, watch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: orphan
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: orphan}
subjects:
  - {kind: ServiceAccount, name: orphan, namespace: "${namespace}"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: orphan
spec:
  template:
    spec:
      serviceAccountName: orphan
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: kubectl
          image: registry.k8s.io/kubectl:v1.37.2
          args: [delete, statefulset, db, --cascade=orphan]
