apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata:
  name: replicarange
spec:
  crd:
    spec:
      names:
        kind: ReplicaRange
      validation:
        openAPIV3Schema:
          type: object
          required: [max]
          properties:
            min:
              description: The fewest replicas that a workload may have.
              type: integer
              default: 1
            max:
              description: The most replicas that a workload may have.
              type: integer
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
            variables:
              - name: replicas
                # A Scale leaves out a count of 0.
                expression: variables.anyObject.spec.?replicas.orValue(0)
            validations:
              - expression: variables.replicas >= variables.params.min
                messageExpression: "'needs at least ' + string(variables.params.min) + ' replicas'"
              - expression: variables.replicas <= variables.params.max
                messageExpression: "'may have at most ' + string(variables.params.max) + ' replicas'"
