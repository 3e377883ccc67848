apiVersion: v2
name: shop
description: A hook and its ServiceAccount, which is a hook too
version: 1.0.0
