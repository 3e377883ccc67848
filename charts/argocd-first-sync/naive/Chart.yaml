apiVersion: v2
name: shop
description: An application whose migration runs before upgrades only
version: 1.0.0
