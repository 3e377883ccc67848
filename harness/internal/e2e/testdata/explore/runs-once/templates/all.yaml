apiVersion: batch/v1
kind: Job
metadata:
  name: initialise
  annotations:
    helm.sh/hook: pre-install{{ if .Values.repaired }},pre-upgrade{{ end }}
    helm.sh/hook-delete-policy: before-hook-creation
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: {{ .Values.image }}
          args: [annotate, configmap/ledger, initialised-by=$(POD), --overwrite={{ .Values.repaired }}]
          env:
            - name: POD
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
