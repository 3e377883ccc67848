apiVersion: v2
name: operator
description: An admission webhook and a custom resource that it validates
version: 1.0.0
