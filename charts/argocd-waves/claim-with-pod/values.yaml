image: docker.io/library/busybox:1.37.0
message: one
