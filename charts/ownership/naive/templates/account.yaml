apiVersion: v1
kind: ServiceAccount
metadata:
  name: app
  annotations:
    helm.sh/hook: pre-install
