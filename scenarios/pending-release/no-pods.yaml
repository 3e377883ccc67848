# No new pod is admitted, so a Helm that waits is still waiting when it is killed.
apiVersion: v1
kind: ResourceQuota
metadata:
  name: no-pods
spec:
  hard: {pods: "0"}
