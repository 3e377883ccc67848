# No new pod is admitted, so the operator cannot start.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
spec:
  hard: {pods: "0"}
