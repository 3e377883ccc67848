{{- range $list := .Values.lists }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: revoked-{{ $list }}
data:
  sha256: "{{ range until (int $.Values.digests) }}{{ print $list . | sha256sum }},{{ end }}"
{{- end }}
