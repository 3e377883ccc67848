apiVersion: v1
kind: Secret
metadata:
  name: database
  {{- if .Values.adopting }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
stringData:
  PGPASSWORD: {{ quote .Values.database.password }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
  {{- if .Values.adopting }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
data:
  PGHOST: {{ quote .Values.database.host }}
  PGUSER: {{ quote .Values.database.user }}
  PGDATABASE: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: app
  {{- if .Values.adopting }}
  annotations: {helm.sh/resource-policy: keep}
  {{- end }}
spec:
  selector: {app: app}
  ports: [{port: 80}]
