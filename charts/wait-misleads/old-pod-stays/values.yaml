image: docker.io/library/busybox:1.37.0
# The version "broken" starts and never becomes ready.
version: one
# Whether to create the claim "data".
persistence: false
