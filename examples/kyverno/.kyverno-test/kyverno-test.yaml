# A suite for `kyverno test`, which preadmit runs as it is.
apiVersion: cli.kyverno.io/v1alpha1
kind: Test
metadata: {name: registries}
policies: [../registries.yaml]
resources: [resources.yaml]
context: context.yaml
results:
  - {policy: registries, resources: [own], result: pass}
  - {policy: registries, resources: [debug, nightly], result: fail}
