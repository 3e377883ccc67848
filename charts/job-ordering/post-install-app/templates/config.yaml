apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  PGPASSWORD: {{ quote .Values.database.password }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
data:
  PGHOST: {{ quote .Values.database.host }}
  PGUSER: {{ quote .Values.database.user }}
  PGDATABASE: {{ quote .Release.Namespace }}
---
apiVersion: v1
kind: Service
metadata:
  name: app
spec:
  selector: {app: app}
  ports: [{port: 80}]
