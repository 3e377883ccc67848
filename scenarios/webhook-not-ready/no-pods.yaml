# Keeps the server from starting, as a slow image pull would.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
spec:
  hard: {pods: "0"}
