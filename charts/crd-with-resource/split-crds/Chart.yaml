apiVersion: v2
name: sprocket-crds
description: The definition of Sprocket
version: 1.0.0
