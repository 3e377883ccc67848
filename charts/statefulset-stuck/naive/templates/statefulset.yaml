apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: db
spec:
  serviceName: db
  replicas: 2
  selector:
    matchLabels:
      app: db
  template:
    metadata:
      labels:
        app: db
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: db
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; echo "serving $MESSAGE on port $PORT"; httpd -f -p "$PORT" & wait']
          env:
            - {name: MESSAGE, value: {{ quote .Values.message }}}
            - {name: PORT, value: {{ quote .Values.port }}}
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
            timeoutSeconds: 10
