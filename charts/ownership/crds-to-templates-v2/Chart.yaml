apiVersion: v2
name: shop
description: A CRD and the settings of its operator
version: 2.0.0
