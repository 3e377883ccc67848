apiVersion: webhook-not-ready.shoal.example.com/v1
kind: Widget
metadata:
  name: default
spec:
  size: {{ .Values.size }}
