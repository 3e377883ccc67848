apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  {{- with .Values.strategy }}
  strategy:
    {{- toYaml . | nindent 4 }}
    {{- if $.Values.nullRollingUpdate }}
    rollingUpdate: null
    {{- end }}
  {{- end }}
  selector:
    matchLabels:
      app: app
  template:
    metadata:
      labels:
        app: app
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; httpd -p 8080; echo "serving $MESSAGE"; sleep 86400 & wait']
          env:
            - {name: MESSAGE, value: {{ quote .Values.message }}}
