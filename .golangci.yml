version: "2"
run:
  build-tags: [e2e]
  timeout: 30m
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, misspell, noctx, nolintlint, revive, unconvert, wastedassign]
  settings:
    misspell:
      locale: UK
      mode: restricted
      ignore-rules: [authorize, finalizer, finalizers]
    revive:
      rules:
        - name: context-as-argument
        - name: error-return
        - name: error-strings
        - name: exported
        - name: package-comments
        - name: unreachable-code
        - name: unused-parameter
        - name: var-naming
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
