apiVersion: v1
kind: List
items:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: at-least}
    spec:
      matchConstraints: &deployments
        resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
      variables: &shared [{name: count, expression: object.spec.replicas}]
      validations: [{expression: variables.count >= 2}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: at-most}
    spec:
      matchConstraints: *deployments
      variables: *shared
      validations: [{expression: variables.count <= 9}]
