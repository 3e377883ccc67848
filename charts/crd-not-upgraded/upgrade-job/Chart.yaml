apiVersion: v2
name: lamps
description: A Lamp
version: 1.0.0
