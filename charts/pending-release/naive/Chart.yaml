apiVersion: v2
name: app
description: An ordinary application
version: 1.0.0
