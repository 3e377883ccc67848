apiVersion: secrets-store.csi.x-k8s.io/v1
kind: SecretProviderClass
metadata:
  name: grafana-oauth
spec:
  provider: azure
  parameters:
    keyvaultName: {{ quote .Values.vault.name }}
    tenantId: {{ quote .Values.vault.tenantID }}
    objects: |
      array:
        - |
          objectName: {{ quote .Values.vault.secret }}
          objectAlias: client-secret
          objectType: secret
