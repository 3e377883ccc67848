apiVersion: v2
name: shop
description: The settings of an application
version: 1.0.0
