apiVersion: webhook-not-ready.shoal.example.com/v1
kind: Widget
metadata:
  name: default
  labels:
    webhook-not-ready.shoal.example.com/exempt: "true"
spec:
  size: {{ .Values.size }}
