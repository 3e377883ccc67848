apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
{{- $missing := not (lookup "v1" "ConfigMap" .Release.Namespace "first-run") }}
{{- if ternary $missing .Release.IsInstall .Values.repaired }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: first-run
  annotations:
    helm.sh/resource-policy: keep
{{- end }}
