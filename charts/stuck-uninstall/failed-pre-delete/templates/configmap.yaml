apiVersion: v1
kind: ConfigMap
metadata:
  name: records
data:
  orders: "42"
