apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
  labels: {shoal.local/stand-in-for: grafana}
spec:
  replicas: 1
  strategy:
    rollingUpdate: {maxSurge: 0, maxUnavailable: 1}
  selector:
    matchLabels: {app: grafana}
  template:
    metadata:
      labels: {app: grafana}
    spec:
      terminationGracePeriodSeconds: 2
      containers:
        - name: stand-in
          image: {{ .Values.grafana.image }}
          command: [sh, -c, "trap exit TERM; echo standing in for Grafana; sleep 86400 & wait"]
          resources:
            requests: {cpu: {{ .Values.grafana.cpu }}}
