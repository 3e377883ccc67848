apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 1}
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
          command:
            - sh
            - -c
            - |
              trap exit TERM
              if [ "$VERSION" = broken ]; then echo "cannot serve"; else touch /tmp/ready; echo "serving version $VERSION"; fi
              sleep 86400 & wait
          env:
            - {name: VERSION, value: {{ quote .Values.version }}}
          readinessProbe:
            exec: {command: [cat, /tmp/ready]}
            periodSeconds: 1
            timeoutSeconds: 10
