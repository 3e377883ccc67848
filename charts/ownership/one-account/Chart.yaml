apiVersion: v2
name: shop
description: Two components that each bring the account that they share
version: 1.0.0
