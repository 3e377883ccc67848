# Only the Job is a hook: ordinary objects still exist while a pre-delete hook runs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: delete-kettle
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: delete-kettle
rules:
  - apiGroups: [stuck-uninstall.shoal.example.com]
    resources: [kettles]
    verbs: [get, list, watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: delete-kettle
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: delete-kettle}
subjects:
  - {kind: ServiceAccount, name: delete-kettle, namespace: {{ .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: delete-kettle
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: delete-kettle
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        # Ends when the Kettle is gone, and so after the operator has removed its finalizer.
        - name: kubectl
          image: {{ .Values.kubectlImage }}
          args: [delete, kettles.stuck-uninstall.shoal.example.com, example, --ignore-not-found, --wait]
