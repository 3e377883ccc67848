apiVersion: crd-not-upgraded.shoal.example.com/v1
kind: Lamp
metadata:
  name: example
spec:
  size: {{ quote .Values.size }}
  colour: {{ quote .Values.colour }}
