apiVersion: v2
name: app
description: An ordinary application
version: 2.0.0
