image: docker.io/library/busybox:1.37.0
# Whether the claim is a hook.
hook: true
