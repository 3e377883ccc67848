image: docker.io/library/busybox:1.37.0
# The weight of the ServiceAccount. The Job's is 0.
accountWeight: 0
