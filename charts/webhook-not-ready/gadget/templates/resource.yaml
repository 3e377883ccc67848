apiVersion: webhook-not-ready.shoal.example.com/v1
kind: Gadget
metadata:
  name: default
spec:
  size: {{ .Values.size }}
