image: docker.io/library/busybox:1.37.0
# Further labels. This one is meant to override the chart's own.
podLabels:
  tier: front
