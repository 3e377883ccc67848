{{- $label := regexReplaceAll "[^A-Za-z0-9._-]" .Values.version "_" | trunc 63 | trimAll "._-" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  labels:
    app.kubernetes.io/version: {{ quote $label }}
  annotations:
    shoal.example.com/version: {{ quote .Values.version }}
