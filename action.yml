name: shoal check
description: Find Helm's ordering and lifecycle pitfalls in charts, and annotate their templates.

inputs:
  charts:
    description: The charts, one to a line.
    required: true
  from:
    description: The previous chart, or a Git ref that the checkout holds. It turns on the upgrade rules.
    default: ""
  fail-on:
    description: The severity that fails the step, of error, warning, note and never.
    default: error
  args:
    description: Further arguments of shoal check, one to a line.
    default: ""
  sarif:
    description: A file to write SARIF to as well.
    default: ""

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v5
      with:
        go-version: "1.26"
        cache: false
    - id: source
      run: echo "key=$(find . -type f \( -name '*.go' -o -name go.sum \) -print0 | sort -z | xargs -0 cat | git hash-object --stdin)" >>"$GITHUB_OUTPUT"
      working-directory: ${{ github.action_path }}
      shell: bash
    - id: cache
      uses: actions/cache@v4
      with:
        path: ${{ runner.temp }}/shoal
        key: shoal-check-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      run: go build -o "$RUNNER_TEMP/shoal/" ./harness/cmd/shoal
      working-directory: ${{ github.action_path }}
      shell: bash
    - run: '"$GITHUB_ACTION_PATH/harness/hack/check-action"'
      shell: bash
      env:
        SHOAL: ${{ runner.temp }}/shoal/shoal
        CHARTS: ${{ inputs.charts }}
        FROM: ${{ inputs.from }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
