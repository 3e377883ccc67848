apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: app
spec:
  maxUnavailable: 50%
  selector:
    matchLabels: {app: app}
