apiVersion: v2
name: shop
description: The account and the settings of an application
version: 2.0.0
