apiVersion: batch/v1
kind: Job
metadata:
  # A Job cannot be changed, so each revision gets a new one.
  name: migrate-{{ .Release.Revision }}
spec:
  template:
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers:
        - name: migrate
          image: {{ .Values.image }}
          # Like most migration tools, it takes a lock so that only one runs at a time.
          command:
            - sh
            - -ec
            - |
              echo "migrating"
              psql --quiet --output /dev/null --command "SELECT pg_advisory_xact_lock(1); CREATE TABLE IF NOT EXISTS $TABLE (id int)"
              echo "created the table $TABLE"
          env:
            - {name: TABLE, value: {{ quote .Values.table }}}
          envFrom:
            - secretRef: {name: database}
            - configMapRef: {name: database}
