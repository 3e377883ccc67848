# Cases share the emulator, so each has an application and a secret of its own. The emulator gives both one name.
oauth:
  clientID: ${namespace}-grafana
vault:
  secret: ${namespace}-grafana
