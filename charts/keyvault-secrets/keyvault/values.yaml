# How long Prometheus keeps its samples, and so how far back the dashboards go.
retention: 15d

prometheus:
  image: quay.io/prometheus/prometheus:v2.53.3

grafana:
  # A stand-in, not Grafana: it reads Grafana's Azure AD variables and asks for a token with the client secret.
  # For the real one, name its image and set standIn to false.
  image: shoal.local/helper:v1
  standIn: true
  logLevel: info

# Grafana's application in Azure AD. The defaults point at the emulator in the cluster.
oauth:
  authURL: https://azure.shoal-azure.svc/shoal-tenant/oauth2/v2.0/authorize
  tokenURL: https://azure.shoal-azure.svc/shoal-tenant/oauth2/v2.0/token
  # A ConfigMap whose ca.crt signs those URLs. Empty for Azure itself.
  caConfigMap: azure-emulator-ca
  clientID: grafana

vault:
  # A Secret made outside the chart, with the clientid and clientsecret of a service principal that may read the vault.
  credentials: keyvault-credentials
