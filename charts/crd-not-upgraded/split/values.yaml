size: small
