# What the namespace's owner has allowed: exactly the pod that runs.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: one-pod
spec:
  hard:
    pods: "1"
