# The secret to mount.
secret: password
# shoal is the harness's local provider. azure reads the secret from a Key Vault.
provider: shoal
# Set while the class is taken over from a release that still lists it, whose next upgrade would delete it.
adopting: false
