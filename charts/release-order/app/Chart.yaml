apiVersion: v2
name: app
description: An application that reads the Secret of another release
version: 1.0.0
