{{- if .Values.persistence }}
# Its pod is the first consumer, for which the claim is bound.
apiVersion: batch/v1
kind: Job
metadata:
  name: bind
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: bind
          image: {{ .Values.image }}
          command: [ls, /data]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: data}}
{{- end }}
