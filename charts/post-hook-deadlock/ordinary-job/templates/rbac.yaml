apiVersion: v1
kind: ServiceAccount
metadata:
  name: setup
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: setup
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [create]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [api-token], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: setup
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: setup}
subjects:
  - {kind: ServiceAccount, name: setup}
