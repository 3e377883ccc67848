# How long Prometheus keeps its samples, and so how far back the dashboards go.
retention: 15d

prometheus:
  image: quay.io/prometheus/prometheus:v2.53.3
  cpu: 150m

grafana:
  # A stand-in: it takes Grafana's share of the node and does nothing.
  image: docker.io/library/busybox:1.37.0
  cpu: 100m
