apiVersion: v1
kind: Service
metadata:
  name: app{{ .Values.suffix }}
spec:
  {{- if .Values.headless }}
  clusterIP: None
  {{- end }}
  ports:
    - {name: http, port: 8080}
