apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: data
  annotations:
    helm.sh/hook: pre-install
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Mi}
