apiVersion: v1
kind: ConfigMap
metadata:
  name: app
data:
  MESSAGE: {{ quote .Values.message }}
