# Another session holds the migration lock, so the migration takes as long as this pod lives.
apiVersion: v1
kind: Pod
metadata:
  name: busy-database
spec:
  terminationGracePeriodSeconds: 1
  containers:
    - name: session
      image: docker.io/library/postgres:17-trixie
      command:
        - sh
        - -c
        - |
          trap exit TERM INT
          psql -c "SELECT pg_advisory_lock(1)" -c '\warn holding the lock' -c "SELECT pg_sleep(3600)" >/dev/null & wait
      env:
        - {name: PGHOST, value: postgres.shoal-postgres.svc}
        - {name: PGUSER, value: app}
        - {name: PGPASSWORD, value: only-for-lessons}
        - {name: PGDATABASE, value: "${namespace}"}
