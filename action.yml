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
  version:
    description: The tag of the release to download. The default is the action's own ref, built from source if it is no release.
    default: ""

runs:
  using: composite
  steps:
    - run: '"$GITHUB_ACTION_PATH/harness/hack/install-action"'
      shell: bash
      env:
        VERSION: ${{ inputs.version || github.action_ref }}
        RELEASES: https://github.com/helm-shoal/shoal/releases/download
        INTO: ${{ runner.temp }}/shoal
    - run: '"$GITHUB_ACTION_PATH/harness/hack/check-action"'
      shell: bash
      env:
        SHOAL: ${{ runner.temp }}/shoal/shoal
        CHARTS: ${{ inputs.charts }}
        FROM: ${{ inputs.from }}
        FAIL_ON: ${{ inputs.fail-on }}
        ARGS: ${{ inputs.args }}
        SARIF: ${{ inputs.sarif }}
