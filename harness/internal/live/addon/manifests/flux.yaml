# As in Flux's own installation, the controllers may apply anything.
apiVersion: v1
kind: ServiceAccount
metadata: {name: flux}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: shoal-flux}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: flux, namespace: shoal-flux}]
---
apiVersion: v1
kind: Service
metadata: {name: source-controller}
spec:
  selector: {app: source-controller}
  ports: [{port: 80, targetPort: 9090}]
