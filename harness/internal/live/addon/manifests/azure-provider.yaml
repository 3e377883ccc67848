# The provider can reach the emulator and nothing else of Azure's: both names are pinned to it, no other name
# resolves, and the emulator's authority is the only one that it trusts.
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: provider-azure}
spec:
  selector: {matchLabels: {app: provider-azure}}
  template:
    metadata: {labels: {app: provider-azure}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      dnsPolicy: None
      dnsConfig: {nameservers: [127.0.0.1]}
      hostAliases: [{ip: "${emulator}", hostnames: [login.microsoftonline.com, shoal.vault.azure.net]}]
      containers:
        - name: provider
          image: mcr.microsoft.com/oss/v2/azure/secrets-store/provider-azure:v1.7.2
          args: [--endpoint=unix:///providers/azure.sock]
          env: [{name: SSL_CERT_FILE, value: /authority/tls.crt}, {name: SSL_CERT_DIR, value: /authority}]
          securityContext: {runAsUser: 0}
          resources: {requests: {cpu: 10m}}
          volumeMounts: [{name: providers, mountPath: /providers}, {name: authority, mountPath: /authority}]
      volumes:
        - name: providers
          hostPath: {path: /var/run/secrets-store-csi-providers, type: DirectoryOrCreate}
        - name: authority
          secret: {secretName: emulator, items: [{key: tls.crt, path: tls.crt}]}
