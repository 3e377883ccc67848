image: docker.io/library/busybox:1.37.0
message: one
# Whether this release has the Secret itself.
ownSecret: false
