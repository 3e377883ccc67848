apiVersion: apps/v1
kind: Deployment
metadata:
  name: grafana
  {{- if .Values.grafana.standIn }}
  labels: {shoal.local/stand-in-for: grafana}
  {{- end }}
spec:
  replicas: 1
  selector:
    matchLabels: {app: grafana}
  template:
    metadata:
      labels: {app: grafana}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: {{ ternary "stand-in" "grafana" .Values.grafana.standIn }}
          image: {{ .Values.grafana.image }}
          {{- if .Values.grafana.standIn }}
          args: [grafana]
          {{- end }}
          env:
            - {name: GF_LOG_LEVEL, value: {{ quote .Values.grafana.logLevel }}}
            - {name: GF_AUTH_AZUREAD_ENABLED, value: "true"}
            - {name: GF_AUTH_AZUREAD_AUTH_URL, value: {{ quote .Values.oauth.authURL }}}
            - {name: GF_AUTH_AZUREAD_TOKEN_URL, value: {{ quote .Values.oauth.tokenURL }}}
            - {name: GF_AUTH_AZUREAD_CLIENT_ID, value: {{ quote .Values.oauth.clientID }}}
            - name: GF_AUTH_AZUREAD_CLIENT_SECRET
              valueFrom:
                secretKeyRef: {name: grafana-oauth, key: client-secret}
            {{- if .Values.oauth.caConfigMap }}
            - {name: SSL_CERT_FILE, value: /authority/ca.crt}
            {{- end }}
          readinessProbe:
            httpGet: {path: /api/health, port: 3000}
            periodSeconds: 1
            timeoutSeconds: 5
          volumeMounts:
            {{- if .Values.vault.mount }}
            - {name: vault, mountPath: /mnt/secrets, readOnly: true}
            {{- end }}
            {{- if .Values.oauth.caConfigMap }}
            - {name: authority, mountPath: /authority}
            {{- end }}
      volumes:
        {{- if .Values.vault.mount }}
        - name: vault
          csi:
            driver: secrets-store.csi.k8s.io
            readOnly: true
            volumeAttributes: {secretProviderClass: grafana-oauth}
            nodePublishSecretRef: {name: {{ quote .Values.vault.credentials }}}
        {{- end }}
        {{- with .Values.oauth.caConfigMap }}
        - {name: authority, configMap: {name: {{ quote . }}}}
        {{- end }}
