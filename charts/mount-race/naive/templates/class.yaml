apiVersion: secrets-store.csi.x-k8s.io/v1
kind: SecretProviderClass
metadata:
  name: secret-provider-class
spec:
  provider: {{ .Values.provider }}
  parameters:
    {{- if eq .Values.provider "azure" }}
    keyvaultName: shoal
    tenantId: shoal-tenant
    objects: |
      array:
        - |
          objectName: {{ .Release.Namespace }}-{{ .Values.secret }}
          objectAlias: {{ .Values.secret }}
          objectType: secret
    {{- else }}
    objects: {{ quote .Values.secret }}
    {{- end }}
