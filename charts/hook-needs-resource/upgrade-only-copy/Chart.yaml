apiVersion: v2
name: shop
description: An application and a hook that shares its ServiceAccount
version: 2.0.0
