apiVersion: v2
name: shop
description: An application whose manifests the API server must accept
version: 1.0.0
