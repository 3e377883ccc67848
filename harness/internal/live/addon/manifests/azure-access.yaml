# What a platform team would put into an application's namespace, outside the chart and outside Git.
apiVersion: v1
kind: Secret
metadata:
  name: keyvault-credentials
  labels: {secrets-store.csi.k8s.io/used: "true", shoal.local/fixture: "true"}
stringData: {clientid: shoal-vault-reader, clientsecret: "${clientSecret}"}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: azure-emulator-ca
  labels: {shoal.local/fixture: "true"}
binaryData: {ca.crt: "${certificate}"}
