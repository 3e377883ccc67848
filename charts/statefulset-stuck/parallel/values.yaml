image: docker.io/library/busybox:1.37.0
message: one
# The readiness probe asks port 8080, so with any other port a pod never becomes ready.
port: 8080
