apiVersion: v2
name: lamp-crds
description: The definition of Lamp
version: 1.0.0
