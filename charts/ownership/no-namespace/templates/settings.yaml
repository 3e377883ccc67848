apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  message: {{ quote .Values.message }}
