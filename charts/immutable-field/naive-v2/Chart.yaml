apiVersion: v2
name: shop
description: An application and the Job that migrates its data
version: 2.0.0
appVersion: 2.0.0
