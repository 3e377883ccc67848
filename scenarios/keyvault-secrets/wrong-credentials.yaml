# The emulator's service principal, with a secret that is not its own.
apiVersion: v1
kind: Secret
metadata:
  name: wrong-credentials
  labels: {secrets-store.csi.k8s.io/used: "true"}
stringData:
  clientid: shoal-vault-reader
  clientsecret: "${secret.wrong}"
