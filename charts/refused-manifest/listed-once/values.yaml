image: docker.io/library/busybox:1.37.0
workers: "4"
port: 8080
metricsPort: 9090
# Further variables. This one is meant to override the chart's own.
env:
  WORKERS: "16"
