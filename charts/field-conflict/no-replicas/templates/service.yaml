apiVersion: v1
kind: Service
metadata:
  name: app
  labels:
    team: {{ quote .Values.team }}
spec:
  selector:
    app: app
  ports:
    - {name: http, port: 8080}
