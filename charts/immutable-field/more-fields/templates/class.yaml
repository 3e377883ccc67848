apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: immutable-field-archive{{ .Values.suffix }}
provisioner: kubernetes.io/no-provisioner
volumeBindingMode: {{ .Values.bindingMode }}
