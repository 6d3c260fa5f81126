- id: preadmit
  name: preadmit
  description: Check the CEL in Kubernetes policies and CRDs, and run their tests.
  language: golang
  entry: preadmit lint
  # A change to one file can break a policy or a test in another, so the whole repository is checked.
  pass_filenames: false
  # No pattern would do: pre-commit matches no deleted file, and a chart's template may have any name.
  always_run: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
