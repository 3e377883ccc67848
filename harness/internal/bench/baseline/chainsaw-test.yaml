# The install cases of the three incidents. Each that needs an exact amount of free CPU takes a node for itself.
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: cpu-deadlock}
spec:
  concurrent: true
  scenarios:
    - {name: naive, bindings: [{name: variant, value: naive}]}
    - {name: helm-lock, bindings: [{name: variant, value: helm-lock}]}
    - {name: cancel-gate, bindings: [{name: variant, value: cancel-gate}]}
    - {name: preflight, bindings: [{name: variant, value: preflight}]}
    - {name: plain-helm, bindings: [{name: variant, value: plain-helm}]}
    - {name: delete-release, bindings: [{name: variant, value: delete-release}]}
    - {name: right-sized, bindings: [{name: variant, value: right-sized}]}
    - {name: no-surge, bindings: [{name: variant, value: no-surge}]}
  steps:
    - try:
        - script:
            content: ./case cpu-deadlock "$VARIANT"
            env: [{name: VARIANT, value: ($variant)}]
            timeout: 5m
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: job-ordering}
spec:
  concurrent: true
  scenarios:
    - {name: naive, bindings: [{name: variant, value: naive}]}
    - {name: post-install-app, bindings: [{name: variant, value: post-install-app}]}
    - {name: pre-install-job, bindings: [{name: variant, value: pre-install-job}]}
    - {name: job-first, bindings: [{name: variant, value: job-first}]}
    - {name: split, bindings: [{name: variant, value: split}]}
    - {name: init-container, bindings: [{name: variant, value: init-container}]}
  steps:
    - try:
        - script:
            content: ./case job-ordering "$VARIANT"
            env: [{name: VARIANT, value: ($variant)}]
            timeout: 5m
---
apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: mount-race}
spec:
  concurrent: true
  scenarios:
    - {name: naive, bindings: [{name: variant, value: naive}]}
    - {name: azure-provider, bindings: [{name: variant, value: azure-provider}]}
    - {name: kubectl, bindings: [{name: variant, value: kubectl}]}
    - {name: hook, bindings: [{name: variant, value: hook}]}
    - {name: split, bindings: [{name: variant, value: split}]}
  steps:
    - try:
        - script:
            content: ./case mount-race "$VARIANT"
            env: [{name: VARIANT, value: ($variant)}]
            timeout: 5m
