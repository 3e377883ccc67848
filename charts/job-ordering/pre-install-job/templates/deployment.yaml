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
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command:
            - sh
            - -ec
            - |
              trap exit TERM INT
              psql --output /dev/null --command "SELECT count(*) FROM $TABLE"
              echo "serving from the table $TABLE"
              sleep 86400 & wait
          env:
            - {name: TABLE, value: {{ quote .Values.table }}}
          envFrom:
            - secretRef: {name: database}
            - configMapRef: {name: database}
