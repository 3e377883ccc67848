apiVersion: v2
name: monitoring
description: Prometheus, and a stand-in for Grafana
version: 1.0.0
