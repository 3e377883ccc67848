apiVersion: v2
name: shop
description: A role that may read the cluster's storage classes
version: 1.0.0
