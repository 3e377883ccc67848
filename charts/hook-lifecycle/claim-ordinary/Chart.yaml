apiVersion: v2
name: shop
description: An application and the claim that holds its data
version: 1.0.0
