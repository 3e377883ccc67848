apiVersion: v1
kind: ServiceAccount
metadata:
  name: operator
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: operator
rules:
  - apiGroups: [stuck-uninstall.shoal.example.com]
    resources: [kettles]
    verbs: [list, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
subjects:
  - {kind: ServiceAccount, name: operator, namespace: {{ .Release.Namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: operator
spec:
  selector:
    matchLabels: {app: operator}
  template:
    metadata:
      labels: {app: operator}
    spec:
      serviceAccountName: operator
      terminationGracePeriodSeconds: 1
      containers:
        # Adds a finalizer to each Kettle, and removes it when the Kettle is being deleted.
        - name: operator
          image: {{ .Values.image }}
          args:
            - operator
            - /apis/stuck-uninstall.shoal.example.com/v1/namespaces/{{ .Release.Namespace }}/kettles
