apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  SCHEMA: {{ quote .Values.schema }}
