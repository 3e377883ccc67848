apiVersion: v2
name: app
description: A chart that takes a default away from its subchart with null
version: 1.0.0
dependencies:
  - {name: cache, version: 1.0.0}
