name: Nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  catalogue:
    name: Kubernetes ${{ matrix.kubernetes }}, shard ${{ matrix.shard }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        kubernetes: ["1.34", "1.36", "1.37"]
        shard: [1, 2]
        include:
          # A node image is made for one release of kind. These are those of v0.33.0, whose default is the last.
          - kubernetes: "1.34"
            node: kindest/node:v1.34.11@sha256:44e222ee2132dab25ff87301682f89eb82c7880ea3a1bf543bfe9708fd08d67d
          - kubernetes: "1.36"
            node: kindest/node:v1.36.4@sha256:099e049362a1526b2db71494e1947aae99bd16290d7c895f2b7ea312e3cbfaed
          - kubernetes: "1.37"
            node: ""
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      # Both majors run in one job, so that a fix is also installed by Helm 3 and upgraded by Helm 4.
      - run: make e2e-all ARGS="--helm 3,4 --repeat 5 --shard ${{ matrix.shard }}/2"
        env:
          SHOAL_NODE_IMAGE: ${{ matrix.node }}
        timeout-minutes: 110
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.kubernetes }}-${{ matrix.shard }}
          path: results/latest

  race:
    name: The forced race, 100 times
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make e2e ARGS="mount-race/naive --helm 3,4 --repeat 100"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: race
          path: results/latest

  published:
    name: Slow pulls and an empty cache
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: make e2e-published

  compatibility:
    needs: catalogue
    if: always()
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v4
        with:
          pattern: results-*
          path: results/shards
      - run: make merge ARGS="results/shards/*"
      - if: always() && hashFiles('results/merged/summary.md') != ''
        run: |
          cat results/merged/summary.md >>"$GITHUB_STEP_SUMMARY"
          bin/shoal report results/merged --against results/reference -o markdown >>"$GITHUB_STEP_SUMMARY"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: merged
          path: results/merged
