apiVersion: v2
name: sprockets
description: A Sprocket
version: 1.0.0
