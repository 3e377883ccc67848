apiVersion: v1
kind: ConfigMap
metadata:
  name: settings{{ .Values.suffix }}
immutable: true
data:
  currency: {{ quote .Values.currency }}
