apiVersion: v2
name: monitoring
description: Prometheus, and a stand-in for Grafana that logs in to Azure AD
version: 1.0.0
