apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  logLevel: {{ quote .Values.logLevel }}
