apiVersion: v2
name: lamps
description: A Lamp
version: 2.0.0
