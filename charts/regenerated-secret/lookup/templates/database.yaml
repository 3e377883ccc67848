apiVersion: v1
kind: Service
metadata:
  name: database
spec:
  selector: {app: database}
  ports: [{port: 8080}]
---
# A web server stands in for the database. It keeps the password that it started with.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: database
spec:
  replicas: 1
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: database
          image: {{ .Values.image }}
          command:
            - sh
            - -c
            - |
              trap exit TERM
              mkdir -p /tmp/data && echo rows > /tmp/data/index.html
              echo "/:app:$PASSWORD" > /tmp/httpd.conf
              httpd -f -p 8080 -h /tmp/data -c /tmp/httpd.conf & wait
          env:
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: database, key: password}
