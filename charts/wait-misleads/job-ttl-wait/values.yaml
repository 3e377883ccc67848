image: docker.io/library/busybox:1.37.0
# For how many seconds Kubernetes keeps the finished Job.
ttl: 0
