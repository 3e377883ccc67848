name: Set up
description: Go, the caches, and the kernel limit that kind's nodes need.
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
          bin/tools
        key: shoal-${{ github.job }}-${{ runner.arch }}-${{ hashFiles('harness/internal/image/**', 'Makefile') }}
    - run: sudo sysctl fs.inotify.max_user_instances=512
      shell: bash
