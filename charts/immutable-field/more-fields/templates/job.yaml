apiVersion: batch/v1
kind: Job
metadata:
  name: seed{{ .Values.suffix }}
spec:
  completions: {{ .Values.completions }}
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: seed
          image: {{ .Values.image }}
          command: [touch, /data/seeded]
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: data}
