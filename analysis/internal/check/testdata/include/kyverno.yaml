apiVersion: policies.kyverno.io/v1
kind: $1
metadata: {name: p}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [$3], resources: [$2]}]
