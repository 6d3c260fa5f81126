- id: preadmit
  name: preadmit
  description: Check the CEL in Kubernetes policies and CRDs, and run their tests.
  language: golang
  entry: preadmit lint
  # A change to one file can break a policy or a test in another, so the whole repository is checked.
  pass_filenames: false
  files: \.(ya?ml|json|go)$
