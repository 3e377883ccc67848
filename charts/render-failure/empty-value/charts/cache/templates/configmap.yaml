{{- if and .Values.size .Values.unlimited }}
{{- fail "give either size or unlimited" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: cache
data:
  size: {{ .Values.size | default "unlimited" | quote }}
