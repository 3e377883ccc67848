apiVersion: v2
name: shop
description: An application with its settings and its ServiceAccount
version: 1.0.0
