apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  PASSWORD: only-for-lessons
