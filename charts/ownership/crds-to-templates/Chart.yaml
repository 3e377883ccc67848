apiVersion: v2
name: shop
description: A CRD and the settings of its operator
version: 1.0.0
