{{- if .Values.ownSecret }}
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  USER: app
{{- end }}
