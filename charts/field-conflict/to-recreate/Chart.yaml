apiVersion: v2
name: shop
description: An application whose strategy is a value
version: 1.0.0
