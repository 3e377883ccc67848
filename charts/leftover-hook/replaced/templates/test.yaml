# A test is a hook too, and needs the same policy and the same limit.
apiVersion: v1
kind: Pod
metadata:
  name: check-schema
  annotations:
    helm.sh/hook: test
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  containers:
    - name: main
      image: {{ .Values.image }}
      command: [sh, -c, '[ "$SCHEMA" = {{ quote .Values.schema }} ]']
      envFrom:
        - configMapRef: {name: settings}
      resources:
        limits: {memory: 64Mi}
