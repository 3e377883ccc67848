image: docker.io/library/busybox:1.37.0
workers: "4"
port: 8080
metricsPort: 9090
strategy: RollingUpdate
registrySecret: ""
# Further variables and labels, which override the chart's own.
env: {}
podLabels: {}
