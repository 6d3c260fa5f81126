---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: glazes.example.com
spec:
  group: example.com
  names:
    kind: Glaze
    listKind: GlazeList
    plural: glazes
    singular: glaze
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            properties:
              coats:
                description: How often the pot is dipped.
                format: int32
                type: integer
              colours:
                items:
                  properties:
                    oxide:
                      type: string
                  required:
                  - oxide
                  type: object
                type: array
            required:
            - coats
            type: object
            x-kubernetes-validations:
            - message: "the \"coats\" \U0001F3A8 run"
              rule: self.coats <= 3
        required:
        - spec
        type: object
    served: true
    storage: true
