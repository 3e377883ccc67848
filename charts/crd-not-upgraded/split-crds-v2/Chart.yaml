apiVersion: v2
name: lamp-crds
description: The definition of Lamp
version: 2.0.0
