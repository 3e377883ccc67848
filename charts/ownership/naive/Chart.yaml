apiVersion: v2
name: shop
description: The account and the settings of an application
version: 1.0.0
