apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-translations
data:
  greeting: {{ quote .Values.greeting }}
  {{- range .Values.languages }}
  {{ . }}.properties: {{ printf "%s.basket.empty=Nothing here yet\n" . | repeat (int $.Values.lines) | quote }}
  {{- end }}
