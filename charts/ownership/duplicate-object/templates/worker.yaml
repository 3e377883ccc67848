{{- if .Values.workerAccount }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: app
{{- end }}
