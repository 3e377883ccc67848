apiVersion: v2
name: shop
description: An application that comes a wave after its claim
version: 1.0.0
