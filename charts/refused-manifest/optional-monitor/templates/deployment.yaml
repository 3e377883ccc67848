apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  # The lesson needs no pod.
  replicas: 0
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
          command: [sleep, "86400"]
          ports:
            - {name: metrics, containerPort: 9090}
