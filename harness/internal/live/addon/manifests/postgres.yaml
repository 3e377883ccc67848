apiVersion: v1
kind: Service
metadata: {name: postgres}
spec:
  selector: {app: postgres}
  ports: [{port: 5432}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: postgres}
spec:
  selector: {matchLabels: {app: postgres}}
  template:
    metadata: {labels: {app: postgres}}
    spec:
      terminationGracePeriodSeconds: 1
      automountServiceAccountToken: false
      securityContext: {runAsUser: 999, runAsGroup: 999}
      containers:
        - name: postgres
          image: docker.io/library/postgres:17-trixie
          # The role app owns each case's database and has no other right. The superuser has no password, and so
          # can connect only from inside the pod.
          command:
            - sh
            - -ec
            - |
              if [ ! -s $PGDATA/PG_VERSION ]; then
                initdb --no-sync --locale=C --encoding=UTF8 --username=postgres --auth-local=trust --auth-host=scram-sha-256
                echo 'host all all all scram-sha-256' >>$PGDATA/pg_hba.conf
                echo "CREATE ROLE app LOGIN PASSWORD 'only-for-lessons'" | postgres --single postgres >/dev/null
              fi
              exec postgres -c listen_addresses='*' -c unix_socket_directories=/tmp -c fsync=off -c jit=off \
                -c client_connection_check_interval=200
          env: [{name: PGDATA, value: /data/pg}, {name: PGHOST, value: /tmp}, {name: PGUSER, value: postgres}]
          resources: {requests: {cpu: 50m}}
          startupProbe: {tcpSocket: {port: 5432}, periodSeconds: 1, timeoutSeconds: 10, failureThreshold: 3600}
          volumeMounts: [{name: data, mountPath: /data}]
      volumes: [{name: data, emptyDir: {}}]
