# Makes this repository a plugin of Helm 3 and 4: helm shoal check ./chart
name: shoal
version: 0.1.0
usage: find ordering and lifecycle pitfalls in charts
description: Shoal finds Helm's ordering and lifecycle pitfalls in charts and repositories, and reproduces them on kind.
platformCommand:
  - command: ${HELM_PLUGIN_DIR}/harness/hack/helm-plugin
hooks:
  install: '"$HELM_PLUGIN_DIR/harness/hack/helm-plugin" --install'
  update: '"$HELM_PLUGIN_DIR/harness/hack/helm-plugin" --install'
