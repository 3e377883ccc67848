apiVersion: v2
name: spread
description: An application whose pods must not share a node
version: 1.0.0
