apiVersion: batch/v1
kind: Job
metadata:
  name: {{ .Release.Name }}-import
spec:
  ttlSecondsAfterFinished: {{ .Values.ttl }}
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image }}
          command: [echo, done]
