{{- /* A CronJob's name has at most 52 characters. The hash keeps apart two names that begin alike. */}}
{{- $name := print .Release.Name "-empty-old-baskets" }}
{{- if gt (len $name) 52 }}
{{- $name = printf "%s-%s" (trunc 43 $name | trimAll "-.") (sha256sum $name | trunc 8) }}
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  name: {{ $name }}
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
