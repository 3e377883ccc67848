apiVersion: v2
name: shop
description: A shop's settings and the hook that migrates its database
version: 1.0.0
