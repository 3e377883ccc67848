image: docker.io/library/busybox:1.37.0
# The application's one setting.
message: one
