apiVersion: v2
name: gateway
description: An application that takes a port of its node
version: 1.0.0
