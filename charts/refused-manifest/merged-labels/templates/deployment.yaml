apiVersion: apps/v1
kind: Deployment
metadata:
  name: app
spec:
  # The lesson needs no pod.
  replicas: 0
  selector:
    matchLabels: {app: app}
  template:
    metadata:
      labels:
        {{- merge (dict "app" "app") .Values.podLabels (dict "tier" "back") | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: app
          image: {{ .Values.image }}
          command: [sleep, "86400"]
