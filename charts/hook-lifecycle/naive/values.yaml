image: docker.io/library/busybox:1.37.0
kubectlImage: registry.k8s.io/kubectl:v1.37.2
message: one
