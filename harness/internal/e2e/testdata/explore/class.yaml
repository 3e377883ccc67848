# What the first release of mount-race's fix installs.
apiVersion: secrets-store.csi.x-k8s.io/v1
kind: SecretProviderClass
metadata: {name: secret-provider-class}
spec:
  provider: shoal
  parameters: {objects: password}
