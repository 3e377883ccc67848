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
          env:
            {{- range $name, $value := merge (dict) .Values.env (dict "WORKERS" .Values.workers) }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
          ports:
            {{- if ne (int .Values.port) (int .Values.metricsPort) }}
            - {name: http, containerPort: {{ .Values.port }}}
            {{- end }}
            - {name: metrics, containerPort: {{ .Values.metricsPort }}}
