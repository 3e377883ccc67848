apiVersion: v2
name: shop
description: An application that comes a wave before its settings
version: 1.0.0
