apiVersion: v2
name: shop
description: An application and the Job that issues its token
version: 1.0.0
