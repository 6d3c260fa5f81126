---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: wheels.pottery.example.com
spec:
  group: pottery.example.com
  names:
    kind: Wheel
    listKind: WheelList
    plural: wheels
    singular: wheel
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
            description: These markers need a later controller-gen than 0.19.
            properties:
              bats:
                items:
                  format: int32
                  type: integer
                maxItems: 3
                minItems: 1
                type: array
              head:
                format: int32
                minimum: 20
                type: integer
                x-kubernetes-validations:
                - message: field is immutable
                  rule: self == oldSelf
              motor:
                type: boolean
              pedal:
                type: boolean
              rest:
                properties:
                  hours:
                    format: int32
                    type: integer
                  soak:
                    format: int32
                    type: integer
                required:
                - hours
                type: object
                x-kubernetes-validations:
                - message: the soak is part of the firing
                  rule: '!has(self.soak) || self.soak <= self.hours'
            required:
            - bats
            - rest
            type: object
            x-kubernetes-validations:
            - message: field head is immutable once set
              rule: '!has(oldSelf.head) || has(self.head)'
            - message: at least one of the fields in [pedal motor] must be set
              rule: has(self.pedal)||has(self.motor)
        required:
        - spec
        type: object
    served: true
    storage: true
