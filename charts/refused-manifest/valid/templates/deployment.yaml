apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  # The lesson needs no pod.
  replicas: 0
  strategy:
    type: {{ .Values.strategy }}
    {{- if eq .Values.strategy "RollingUpdate" }}
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- end }}
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels:
        {{- merge (dict "app" "app") .Values.podLabels (dict "tier" "back") | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 1
      {{- with .Values.registrySecret }}
      imagePullSecrets:
        - name: {{ quote . }}
      {{- end }}
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sleep, "86400"]
          securityContext:
            readOnlyRootFilesystem: true
          env:
            {{- range $name, $value := merge (dict) .Values.env (dict "WORKERS" .Values.workers) }}
            - name: {{ $name }}
              value: {{ quote $value }}
            {{- end }}
          ports:
            - {name: metrics, containerPort: {{ .Values.metricsPort }}}
            {{- if ne (int .Values.port) (int .Values.metricsPort) }}
            - {name: http, containerPort: {{ .Values.port }}}
            {{- end }}
