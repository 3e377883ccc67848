vault:
  # The defaults point at the emulator in the cluster.
  name: shoal
  tenantID: shoal-tenant
  # The vault's name for Grafana's client secret.
  secret: grafana
