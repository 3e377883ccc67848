apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  selector:
    matchLabels: {app: {{ quote .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ quote .Release.Name }}}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; sleep 86400 & wait']
          # Stands for a slow start: the pod is ready once someone has made this file.
          readinessProbe:
            exec: {command: [cat, /tmp/ready]}
            periodSeconds: 1
            timeoutSeconds: 10
