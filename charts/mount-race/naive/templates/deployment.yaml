apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  replicas: 2
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels: {app: app}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command:
            - sh
            - -c
            - |
              trap exit TERM
              if [ -s "/mnt/secrets/$SECRET" ]; then echo "read the secret $SECRET"; else echo "the secret $SECRET is missing"; fi
              sleep 86400 & wait
          env:
            - {name: SECRET, value: {{ quote .Values.secret }}}
          volumeMounts:
            - {name: mysecrets, mountPath: /mnt/secrets, readOnly: true}
      volumes:
        - name: mysecrets
          csi:
            driver: secrets-store.csi.k8s.io
            readOnly: true
            volumeAttributes:
              secretProviderClass: secret-provider-class
            {{- if eq .Values.provider "azure" }}
            nodePublishSecretRef: {name: keyvault-credentials}
            {{- end }}
