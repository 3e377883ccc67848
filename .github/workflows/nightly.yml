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
          - {kubernetes: "1.34", args: --node-image kindest/node:v1.34.8}
          - {kubernetes: "1.36", args: --node-image kindest/node:v1.36.1}
          - {kubernetes: "1.37", args: ""} # the default of the kind release in go.mod
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      # Both majors run in one job, so that a fix is also installed by Helm 3 and upgraded by Helm 4.
      - run: make e2e-all ARGS="--helm 3,4 --repeat 5 --shard ${{ matrix.shard }}/2 ${{ matrix.args }}"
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
