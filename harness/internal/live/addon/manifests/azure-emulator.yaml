apiVersion: v1
kind: Secret
metadata: {name: emulator}
data: {tls.crt: "${certificate}", tls.key: "${key}"}
stringData: {clientsecret: "${clientSecret}"}
---
apiVersion: v1
kind: Service
metadata: {name: azure}
spec:
  selector: {app: azure}
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: azure}
spec:
  selector: {matchLabels: {app: azure}}
  template:
    metadata: {labels: {app: azure}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      containers:
        - name: emulator
          image: shoal.local/helper:v1
          args: [azure, /tls]
          env:
            - {name: TENANT_ID, value: shoal-tenant}
            - {name: CLIENT_ID, value: shoal-vault-reader}
            - {name: CLIENT_SECRET, valueFrom: {secretKeyRef: {name: emulator, key: clientsecret}}}
          resources: {requests: {cpu: 10m}}
          startupProbe: {tcpSocket: {port: 8443}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
          volumeMounts: [{name: tls, mountPath: /tls}]
      volumes: [{name: tls, secret: {secretName: emulator}}]
