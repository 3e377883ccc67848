apiVersion: v1
kind: Service
metadata: {name: git}
spec:
  selector: {app: git}
  ports: [{port: 80, targetPort: 8080}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: git}
spec:
  selector: {matchLabels: {app: git}}
  template:
    metadata: {labels: {app: git}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      initContainers:
        - name: helper
          image: shoal.local/helper:v1
          args: [copy, /opt/helper]
          volumeMounts: [{name: helper, mountPath: /opt}]
      containers:
        - name: git
          image: docker.io/library/buildpack-deps:trixie-scm
          command: [/opt/helper, git-serve]
          startupProbe: {tcpSocket: {port: 8080}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
          volumeMounts: [{name: helper, mountPath: /opt}, {name: repos, mountPath: /repos}]
      volumes: [{name: helper, emptyDir: {}}, {name: repos, emptyDir: {}}]
