# With this quota, every container in the namespace must state a memory limit.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: memory
spec:
  hard: {limits.memory: 1Gi}
