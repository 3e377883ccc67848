apiVersion: v2
name: shop
description: An application with a stated number of replicas
version: 1.0.0
