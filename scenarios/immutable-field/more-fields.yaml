# The values that more-fields upgrades to. Each changes a field that cannot change.
completions: 2
headless: true
currency: CHF
bindingMode: WaitForFirstConsumer
size: 1Gi
