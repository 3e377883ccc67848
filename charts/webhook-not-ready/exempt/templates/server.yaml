apiVersion: v1
kind: Service
metadata:
  name: webhook
spec:
  selector: {app: webhook}
  ports: [{port: 443, targetPort: 8443}]
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: webhook
spec:
  selector:
    matchLabels: {app: webhook}
  template:
    metadata:
      labels: {app: webhook}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: webhook
          image: {{ .Values.image }}
          args: [webhook, /tls]
          readinessProbe:
            httpGet: {scheme: HTTPS, port: 8443}
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            - {name: tls, mountPath: /tls}
      volumes:
        - name: tls
          secret: {secretName: webhook-tls}
