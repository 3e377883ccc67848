apiVersion: v2
name: shop
description: The settings of an application, and the namespace that it is installed into
version: 1.0.0
