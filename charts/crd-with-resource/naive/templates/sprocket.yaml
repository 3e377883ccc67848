{{- if .Values.createSprocket }}
apiVersion: crd-with-resource.shoal.example.com/v1
kind: Sprocket
metadata:
  name: example
spec:
  size: {{ quote .Values.size }}
{{- end }}
