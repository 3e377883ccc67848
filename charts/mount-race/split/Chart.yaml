apiVersion: v2
name: app
description: Two replicas that mount a secret through the Secrets Store CSI driver
version: 1.0.0
