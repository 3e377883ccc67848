# The hook's own copy. The lower weight puts it before the Job.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: app-hook
  annotations:
    helm.sh/hook: post-delete
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
