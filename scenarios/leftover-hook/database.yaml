# The database is back.
apiVersion: v1
kind: ConfigMap
metadata:
  name: database
data:
  DATABASE: reachable
