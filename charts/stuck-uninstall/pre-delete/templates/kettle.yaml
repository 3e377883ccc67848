apiVersion: stuck-uninstall.shoal.example.com/v1
kind: Kettle
metadata:
  name: example
spec:
  size: {{ quote .Values.size }}
