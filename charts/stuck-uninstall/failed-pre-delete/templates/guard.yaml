apiVersion: batch/v1
kind: Job
metadata:
  name: guard
  annotations:
    helm.sh/hook: pre-delete
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image }}
          {{- if .Values.allowUninstall }}
          command: [echo, allowed]
          {{- else }}
          command: [sh, -c, 'echo "set allowUninstall first"; exit 1']
          {{- end }}
