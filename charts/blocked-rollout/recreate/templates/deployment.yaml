apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      # The program ends as soon as it is told to. To kill it sooner would leave its lock behind.
      terminationGracePeriodSeconds: 100
      containers:
        - name: app
          image: {{ .Values.image }}
          # Like a database, it locks its data folder, and finishes its writes before it lets go.
          command:
            - sh
            - -c
            - |
              stop() {
                if [ "$(readlink /data/lock)" = "$HOSTNAME" ]; then
                  while [ -e /data/writing ]; do sleep 1; done
                  rm /data/lock
                fi
                exit 0
              }
              trap stop TERM
              lock() { ln -s "$HOSTNAME" /data/lock 2>/dev/null; }
              if ! lock; then
                echo "/data is locked by $(readlink /data/lock)"
                until lock; do sleep 1; done
              fi
              echo "serving $MESSAGE"
              httpd -f -p 8080 & wait
          env:
            - {name: MESSAGE, value: {{ quote .Values.message }}}
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
            timeoutSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: {{ .Release.Name }}
