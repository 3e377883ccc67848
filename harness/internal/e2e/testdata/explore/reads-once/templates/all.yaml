apiVersion: batch/v1
kind: Job
metadata: {name: register}
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: main
          image: {{ .Values.image }}
          {{- if .Values.repaired }}
          args: [wait, --for=create, --timeout=10m, ingress/app]
          {{- else }}
          args: [get, ingress/app]
          {{- end }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: app}
spec:
  defaultBackend:
    service: {name: app, port: {number: 80}}
