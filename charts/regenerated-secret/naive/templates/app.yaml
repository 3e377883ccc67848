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
          command:
            - sh
            - -c
            - |
              trap exit TERM
              until timeout 5 wget -q -O /dev/null "http://app:$PASSWORD@database:8080/"; do sleep 1; done
              echo "version $VERSION logged in"
              sleep 86400 & wait
          env:
            - {name: VERSION, value: {{ quote .Values.version }}}
            - name: PASSWORD
              valueFrom:
                secretKeyRef: {name: database, key: password}
