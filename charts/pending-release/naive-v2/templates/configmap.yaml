apiVersion: v1
kind: ConfigMap
metadata:
  name: new-in-v2
data:
  feature: enabled
