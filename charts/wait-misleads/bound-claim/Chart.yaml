apiVersion: v2
name: app
description: One replica with a readiness probe, and an optional claim
version: 1.0.0
