version: "2"
run:
  build-tags: [programs]
linters:
  default: standard
  enable: [lll, misspell, unconvert]
  settings:
    lll: {line-length: 140, tab-width: 4}
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
    rules:
      - {linters: [lll], source: 'jsonschema:"'} # A struct tag cannot be broken.
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
