apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels:
      app: app
  template:
    metadata:
      labels:
        app: app
        version: {{ quote .Chart.AppVersion }}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; echo "serving $MESSAGE"; sleep 86400 & wait']
          env:
            - {name: MESSAGE, value: {{ quote .Values.message }}}
