apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ print .Release.Name "-empty-old-baskets" | trunc 63 | trimSuffix "-" }}
spec:
  schedule: "@daily"
  # The lesson needs no pod.
  suspend: true
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: 1
          containers:
            - name: main
              image: {{ .Values.image }}
              command: [echo, done]
