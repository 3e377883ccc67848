image: docker.io/library/busybox:1.37.0
# The hook fails the uninstall unless this is true.
allowUninstall: false
