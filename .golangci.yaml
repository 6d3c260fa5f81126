version: "2"
run:
  build-tags: [programs]
linters:
  default: standard
  enable: [misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
    paths: [node_modules]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
