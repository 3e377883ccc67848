image: docker.io/library/busybox:1.37.0
# Changing it replaces the application's pod and leaves the database's alone.
version: one
