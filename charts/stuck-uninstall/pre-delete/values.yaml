image: shoal.local/helper:v1
size: small
kubectlImage: registry.k8s.io/kubectl:v1.37.2
