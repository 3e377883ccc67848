# yaml-language-server: $schema=../../docs/scenario.schema.json
formatVersion: 1
name: stale-config
title: An upgrade changes the configuration, and the pods keep the old one
story: >-
  An application reads a ConfigMap through its environment. An upgrade changes a setting, Helm reports success, and
  the ConfigMap has the new value. The application goes on with the old one, until some day its pod is replaced.
cause: >-
  A container's environment is set when it starts, and a Deployment replaces pods only when its pod template changes.
  The template holds the ConfigMap's name and not its content, so the upgrade leaves the Deployment as it was.
labels: [catalogue, upgrade]
rules: [stale-config]
charts: ../../charts/stale-config

variants:
  - name: naive
    role: naive
    summary: The pod template names the ConfigMap, and nothing in it depends on the content
    steps:
      - install: {}
      - &one {expect: {log: started with message one, of: Deployment/app}}
      - upgrade: {set: {message: two}, wait: true}
      - expect: {read: present, of: ConfigMap/app, field: .data.MESSAGE, equals: two, within: 1s}
      - &untouched {expect: {read: present, of: Deployment/app, field: .metadata.generation, equals: "1", within: 1s}}
      - symptom: {exec: succeeded, of: Deployment/app, command: [sh, -c, "echo message $MESSAGE"], equals: message one, within: 30s}
      # The change arrives with whatever replaces the pod next.
      - delete: {of: Deployment/app, pod: 1}
      - &two {expect: {log: started with message two, of: Deployment/app}}
      # The next change goes stale in the same way.
      - upgrade: {set: {message: three}}
      - *untouched
    rescue:
      summary: >-
        First check that the live ConfigMap holds what you want to run. Then replace the pods with kubectl rollout
        restart on each workload that reads it, which needs no change of the chart. To mend it for good, upgrade to a
        chart that has a checksum of the ConfigMap in its pod template. That upgrade replaces the pods too, so you need
        only one of the two now.
      cost: >-
        Changes that have been waiting unseen all take effect at once. The pods are replaced, so what they hold in their
        containers or in an emptyDir is lost.
      steps:
        - upgrade: {chart: checksum, set: {message: three}}
        - expect: {log: started with message three, of: Deployment/app}

  - name: checksum
    role: fix
    recommended: true
    summary: An annotation of the pod template holds a checksum of the ConfigMap
    tradeoff: >-
      Moving a naive release over replaces its pods once. The checksum covers only what the chart renders, so it
      cannot notice a ConfigMap or Secret that is changed outside Helm.
    steps:
      - install: {}
      - *one
      - upgrade: {}
      - *untouched
      - upgrade: {set: {message: two}}
      - *two
    stages:
      upgrade:
        cost: Every change to the ConfigMap replaces the pods.
        expect:
          - expect: {log: started with message three, of: Deployment/app}
          - symptom: {state: Deleted, of: Deployment/app, pod: 2}
          - &ready {expect: {read: ready, of: Deployment/app}}
      from-naive:
        expect: [*two, *ready]

life:
  naive:
    - install: {chart: naive}
    - *one
    - upgrade: {chart: naive, set: {message: two}}
  change: {message: three}
  original: [*two]
  working:
    - expect: {log: started with message, of: Deployment/app}
    - *ready
