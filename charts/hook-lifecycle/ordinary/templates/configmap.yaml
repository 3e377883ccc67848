apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  MESSAGE: {{ quote .Values.message }}
