apiVersion: batch/v1
kind: Job
metadata:
  name: setup
  annotations:
    helm.sh/hook: post-install
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
spec:
  template:
    spec:
      serviceAccountName: setup
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      # An earlier installation may have left its token.
      initContainers:
        - name: revoke
          image: {{ .Values.kubectlImage }}
          args: [delete, secret, api-token, --ignore-not-found, --wait=false]
      containers:
        - name: issue
          image: {{ .Values.kubectlImage }}
          args: [create, secret, generic, api-token, --from-literal=token=only-for-lessons]
