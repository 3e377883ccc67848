size: small
colour: red
kubectlImage: registry.k8s.io/kubectl:v1.37.2
