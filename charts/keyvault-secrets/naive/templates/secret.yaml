apiVersion: v1
kind: Secret
metadata:
  name: grafana-oauth
data:
  client-secret: {{ .Values.oauth.clientSecret | toString | b64enc | quote }}
