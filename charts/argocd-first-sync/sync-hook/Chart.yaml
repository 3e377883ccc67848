apiVersion: v2
name: shop
description: An application whose migration has a place of its own under each deployer
version: 1.0.0
