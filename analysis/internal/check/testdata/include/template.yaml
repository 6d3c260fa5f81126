apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: limits}
spec:
  crd:
    spec:
      names: {kind: Limits}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            max: {type: integer}
            least: {type: integer, default: 1}
            mode: {type: string, enum: [strict, loose]}
            labels: {type: array, items: {type: object, required: [key], properties: {key: {type: string}, pattern: {type: string}}}}
  targets:
    - target: admission.k8s.gatekeeper.sh
      code:
        - engine: K8sNativeValidation
          source:
