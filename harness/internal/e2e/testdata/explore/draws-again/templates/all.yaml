{{- $key := randAlphaNum 24 | b64enc }}
{{- if or .Release.IsUpgrade .Values.repaired }}
{{- $key = lookup "v1" "Secret" .Release.Namespace "disk" | dig "data" "key" $key }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: {name: disk}
data:
  key: {{ $key }}
---
apiVersion: v1
kind: Pod
metadata: {name: encrypt}
spec:
  restartPolicy: Never
  containers:
    - name: main
      image: {{ .Values.image }}
      command: [echo, the disk is encrypted]
      envFrom: [{secretRef: {name: disk}}]
