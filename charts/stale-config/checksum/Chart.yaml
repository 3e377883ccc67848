apiVersion: v2
name: app
description: An application that reads a ConfigMap through its environment
version: 1.0.0
