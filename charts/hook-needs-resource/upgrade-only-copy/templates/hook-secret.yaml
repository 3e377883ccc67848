# The hook's own copy. The lower weight puts it before the Job.
apiVersion: v1
kind: Secret
metadata:
  name: database-hook
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
stringData:
  PASSWORD: only-for-lessons
