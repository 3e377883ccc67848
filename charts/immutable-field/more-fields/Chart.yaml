apiVersion: v2
name: shop
description: Five objects that each have a field which cannot change
version: 1.0.0
