createSprocket: true
size: small
