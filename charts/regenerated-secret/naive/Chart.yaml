apiVersion: v2
name: app
description: An application and its database, which share a generated password
version: 1.0.0
