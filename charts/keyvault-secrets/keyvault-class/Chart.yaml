apiVersion: v2
name: class
description: The SecretProviderClass for Grafana's client secret, released before the monitoring chart
version: 1.0.0
