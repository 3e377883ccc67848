apiVersion: apps/v1
kind: DaemonSet
metadata: {name: provider}
spec:
  selector: {matchLabels: {app: provider}}
  template:
    metadata: {labels: {app: provider}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      containers:
        - name: provider
          image: shoal.local/helper:v1
          args: [provider, /providers/shoal.sock]
          resources: {requests: {cpu: 10m}}
          volumeMounts: [{name: providers, mountPath: /providers}]
      volumes:
        - name: providers
          hostPath: {path: /var/run/secrets-store-csi-providers, type: DirectoryOrCreate}
