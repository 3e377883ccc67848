- id: shoal
  name: shoal check
  description: Find the ordering and lifecycle pitfalls that a commit brings into charts and releases.
  language: golang
  entry: shoal check
  args: [., --from=HEAD, --new-only]
  files: \.(ya?ml|tpl|gotmpl|json|lock)$
  pass_filenames: false
