apiVersion: v2
name: tenant
description: An application for a namespace that has a quota
version: 1.0.0
