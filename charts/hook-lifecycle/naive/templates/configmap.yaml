apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
  annotations:
    helm.sh/hook: pre-install
data:
  MESSAGE: {{ quote .Values.message }}
