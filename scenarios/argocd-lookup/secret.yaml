# Made once, outside the chart.
apiVersion: v1
kind: Secret
metadata:
  name: database
stringData:
  password: "${secret.password}"
