{{- /* The server reads its certificate once, so an upgrade must keep the one that is there. */ -}}
{{- $tls := (lookup "v1" "Secret" .Release.Namespace "webhook-tls").data }}
{{- if not $tls }}
{{- $host := printf "webhook.%s.svc" .Release.Namespace }}
{{- $new := genSelfSignedCert "webhook" nil (list $host) 3650 }}
{{- $tls = dict "tls.crt" (b64enc $new.Cert) "tls.key" (b64enc $new.Key) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata:
  name: webhook-tls
type: kubernetes.io/tls
data:
  tls.crt: {{ index $tls "tls.crt" }}
  tls.key: {{ index $tls "tls.key" }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: webhook-not-ready
webhooks:
  - name: validate.webhook-not-ready.shoal.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    failurePolicy: Fail
    clientConfig:
      service: {name: webhook, namespace: {{ quote .Release.Namespace }}}
      caBundle: {{ index $tls "tls.crt" }}
    rules:
      - apiGroups: [webhook-not-ready.shoal.example.com]
        apiVersions: [v1]
        resources: [widgets]
        operations: [CREATE, UPDATE]
    namespaceSelector:
      matchLabels:
        kubernetes.io/metadata.name: {{ quote .Release.Namespace }}
    objectSelector:
      matchExpressions:
        - {key: webhook-not-ready.shoal.example.com/exempt, operator: DoesNotExist}
