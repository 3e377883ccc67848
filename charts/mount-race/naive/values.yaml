image: docker.io/library/busybox:1.37.0
# The secret to mount.
secret: password
# shoal is the harness's local provider. azure reads the secret from a Key Vault.
provider: shoal
