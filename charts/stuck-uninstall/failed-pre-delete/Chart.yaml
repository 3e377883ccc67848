apiVersion: v2
name: shop
description: Some records, and a hook that guards them against an uninstall
version: 1.0.0
