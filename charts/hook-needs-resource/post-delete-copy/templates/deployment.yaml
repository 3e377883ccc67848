apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      serviceAccountName: app
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command:
            - sh
            - -ec
            - |
              trap exit TERM
              echo "message: $MESSAGE"
              sleep 86400 & wait
          env:
            - {name: MESSAGE, value: {{ quote .Values.message }}}
