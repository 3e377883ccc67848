apiVersion: v2
name: shop
description: An application that keeps its orders on a volume
version: 1.0.0
