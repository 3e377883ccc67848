apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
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
          command:
            - sh
            - -c
            - |
              if [ "$DATABASE" != reachable ]; then echo "cannot reach the database"; exit 1; fi
              echo "migrated to schema {{ .Values.schema }}"
          # This ConfigMap is no part of the chart. It stands for a database, which is down while it is missing.
          envFrom:
            - configMapRef: {name: database, optional: true}
          resources:
            limits: {memory: 64Mi}
