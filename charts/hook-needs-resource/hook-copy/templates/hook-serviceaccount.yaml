# The hook's own copy. The lower weight puts it before the Job, and its name keeps it apart from the release's.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: app-hook
  annotations:
    helm.sh/hook: pre-install,pre-upgrade
    helm.sh/hook-weight: "-1"
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
