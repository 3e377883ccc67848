apiVersion: v2
name: store
description: A database of two members
version: 1.0.0
