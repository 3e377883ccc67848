apiVersion: v2
name: shop
description: An application and the Job that migrates its database
version: 1.0.0
