{{- range .Values.languages }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-translations-{{ . }}
data:
  greeting: {{ quote $.Values.greeting }}
  {{ . }}.properties: {{ printf "%s.basket.empty=Nothing here yet\n" . | repeat (int $.Values.lines) | quote }}
{{- end }}
