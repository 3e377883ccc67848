apiVersion: v2
name: shop
description: An application and the Job that migrates its data
version: 1.0.0
appVersion: 1.0.0
