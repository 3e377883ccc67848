image: shoal.local/helper:v1
size: 1
