name: Set up
description: Go and the caches.
runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/shoal/built
          ~/.cache/shoal/pulled
          bin/tools
        key: shoal-${{ github.job }}-${{ runner.arch }}-${{ hashFiles('harness/internal/host/image/**', 'Makefile') }}
