apiVersion: v1
kind: Service
metadata: {name: database}
spec:
  selector: {app: database}
  ports: [{port: 8080}]
---
apiVersion: v1
kind: Pod
metadata: {name: importer}
spec:
  restartPolicy: Never
  terminationGracePeriodSeconds: 1
  containers:
    - name: main
      image: {{ .Values.image }}
      command:
        - sh
        - -c
        - |
          end=$(($(date +%s) + {{ ternary 600 6 .Values.repaired }}))
          until nc -z -w 1 "$DATABASE_SERVICE_HOST" 8080; do
            if [ "$(date +%s)" -gt "$end" ]; then echo "the database does not answer"; exit 1; fi
            usleep 300000
          done
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: database}
spec:
  selector:
    matchLabels: {app: database}
  template:
    metadata:
      labels: {app: database}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: main
          image: {{ .Values.image }}
          command: [sh, -c, 'trap exit TERM; httpd -f -p 8080 & wait']
