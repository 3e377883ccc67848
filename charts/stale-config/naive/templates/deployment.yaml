apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 1
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; echo "started with message $MESSAGE"; sleep 86400 & wait']
          envFrom:
            - configMapRef: {name: app}
