apiVersion: v2
name: shop
description: An application with an autoscaler
version: 1.0.0
