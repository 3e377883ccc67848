apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
      annotations:
        checksum/settings: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
    spec:
      serviceAccountName: app
      terminationGracePeriodSeconds: 1
      containers:
        # Stands for the part of an application that talks to the API server.
        - name: client
          image: {{ .Values.kubectlImage }}
          args: [proxy]
        - name: app
          image: {{ .Values.image }}
          command:
            - sh
            - -ec
            - |
              trap exit TERM
              echo "message: $MESSAGE"
              sleep 86400 & wait
          envFrom:
            - configMapRef: {name: settings}
