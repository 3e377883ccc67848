oauth:
  clientSecret: "${secret.client}"
