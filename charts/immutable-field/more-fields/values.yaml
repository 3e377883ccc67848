image: docker.io/library/busybox:1.37.0
completions: 1
headless: false
currency: EUR
bindingMode: Immediate
size: 2Gi
# Ends the name of every object but the claim.
suffix: ""
