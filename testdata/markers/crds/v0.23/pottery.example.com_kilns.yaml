---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: kilns.pottery.example.com
spec:
  group: pottery.example.com
  names:
    kind: Kiln
    listKind: KilnList
    plural: kilns
    singular: kiln
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Kiln has a block of markers above its comment.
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
              bisque:
                properties:
                  high:
                    format: int32
                    maximum: 1400
                    type: integer
                  low:
                    format: int32
                    minimum: -40
                    type: integer
                required:
                - high
                - low
                type: object
                x-kubernetes-validations:
                - message: low must not be above high
                  rule: self.low <= self.high
              burners:
                format: int32
                type: integer
                x-kubernetes-validations:
                - rule: self > 0
              cone:
                format: int32
                type: integer
                x-kubernetes-validations:
                - message: the cone cannot go down
                  optionalOldSelf: true
                  rule: '!oldSelf.hasValue() || self >= oldSelf.value()'
              door:
                properties:
                  bolt:
                    type: boolean
                  hinged:
                    type: boolean
                  latch:
                    type: boolean
                  sliding:
                    type: boolean
                type: object
                x-kubernetes-validations:
                - message: at most one of the fields in [latch bolt] may be set
                  rule: (has(self.latch)?1:0)+(has(self.bolt)?1:0) <= 1
                - message: exactly one of the fields in [hinged sliding] must be set
                  rule: (has(self.hinged)?1:0)+(has(self.sliding)?1:0) == 1
              fuel:
                default: Electric
                enum:
                - Electric
                - Gas
                - Wood
                type: string
                x-kubernetes-validations:
                - message: only an electric kiln can be converted
                  rule: self == oldSelf || oldSelf == 'Electric'
              glaze:
                properties:
                  high:
                    format: int32
                    maximum: 1400
                    type: integer
                  low:
                    format: int32
                    minimum: -40
                    type: integer
                required:
                - high
                - low
                type: object
                x-kubernetes-validations:
                - message: a glaze needs heat
                  rule: self.high > 600
                - message: low must not be above high
                  rule: self.low <= self.high
              hours:
                format: int32
                type: integer
              log:
                maxLength: 200
                type: string
                x-kubernetes-validations:
                - message: start with the temperature
                  rule: self.matches('^\\d+°C\t')
              potters:
                items:
                  maxLength: 63
                  type: string
                  x-kubernetes-validations:
                  - message: must not start with "-"
                    rule: '!self.startsWith("-")'
                maxItems: 4
                type: array
                x-kubernetes-validations:
                - message: nobody is no potter
                  rule: self.all(potter, potter != 'nobody')
              power:
                anyOf:
                - type: integer
                - type: string
                pattern: ^(\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\+|-)?(([0-9]+(\.[0-9]*)?)|(\.[0-9]+))))?$
                x-kubernetes-int-or-string: true
              selector:
                description: |-
                  A label selector is a label query over a set of resources. The result of matchLabels and
                  matchExpressions are ANDed. An empty label selector matches all objects. A null
                  label selector matches no objects.
                properties:
                  matchExpressions:
                    description: matchExpressions is a list of label selector requirements.
                      The requirements are ANDed.
                    items:
                      description: |-
                        A label selector requirement is a selector that contains values, a key, and an operator that
                        relates the key and values.
                      properties:
                        key:
                          description: key is the label key that the selector applies
                            to.
                          type: string
                        operator:
                          description: |-
                            operator represents a key's relationship to a set of values.
                            Valid operators are In, NotIn, Exists and DoesNotExist.
                          type: string
                        values:
                          description: |-
                            values is an array of string values. If the operator is In or NotIn,
                            the values array must be non-empty. If the operator is Exists or DoesNotExist,
                            the values array must be empty. This array is replaced during a strategic
                            merge patch.
                          items:
                            type: string
                          type: array
                          x-kubernetes-list-type: atomic
                      required:
                      - key
                      - operator
                      type: object
                    type: array
                    x-kubernetes-list-type: atomic
                  matchLabels:
                    additionalProperties:
                      type: string
                    description: |-
                      matchLabels is a map of {key,value} pairs. A single {key,value} in the matchLabels
                      map is equivalent to an element of matchExpressions, whose key field is "key", the
                      operator is "In", and the values array contains only "value". The requirements are ANDed.
                    type: object
                type: object
                x-kubernetes-map-type: atomic
                x-kubernetes-validations:
                - message: select by labels
                  rule: has(self.matchLabels)
              serial:
                maxLength: 12
                type: string
                x-kubernetes-validations:
                - message: a serial starts with K
                  rule: self.startsWith('K')
              shelves:
                items:
                  properties:
                    level:
                      format: int32
                      type: integer
                    name:
                      maxLength: 63
                      type: string
                      x-kubernetes-validations:
                      - message: must not start with "-"
                        rule: '!self.startsWith("-")'
                  required:
                  - level
                  - name
                  type: object
                  x-kubernetes-validations:
                  - message: the floor is no shelf
                    rule: self.name != 'floor'
                maxItems: 10
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
                x-kubernetes-validations:
                - message: one shelf is the lowest
                  rule: self.exists(shelf, shelf.level == 0)
              site:
                maxLength: 63
                type: string
                x-kubernetes-validations:
                - message: must not start with "-"
                  rule: '!self.startsWith("-")'
              soak:
                format: int32
                type: integer
              zones:
                additionalProperties:
                  properties:
                    high:
                      format: int32
                      maximum: 1400
                      type: integer
                    low:
                      format: int32
                      minimum: -40
                      type: integer
                  required:
                  - high
                  - low
                  type: object
                  x-kubernetes-validations:
                  - message: low must not be above high
                    rule: self.low <= self.high
                maxProperties: 8
                type: object
                x-kubernetes-validations:
                - message: a zone is too hot
                  rule: self.all(zone, self[zone].high < 1300)
            required:
            - cone
            - glaze
            - hours
            - site
            type: object
            x-kubernetes-validations:
            - fieldPath: .site
              message: site is immutable
              reason: FieldValueForbidden
              rule: self.site == oldSelf.site
            - message: a "Gas" kiln, unlike others, has rule=burners
              rule: self.fuel != "Gas" || has(self.burners)
            - messageExpression: '''%s cannot reach that cone''.format([self.fuel])'
              rule: self.cone <= 12 || self.fuel == 'Wood'
            - message: the soak is part of the firing
              rule: '!has(self.soak) || self.soak <= self.hours'
          status:
            properties:
              firedAt:
                format: date-time
                type: string
                x-kubernetes-validations:
                - rule: self > timestamp('2000-01-01T00:00:00Z')
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: the name is too long
          rule: self.metadata.name.size() < 40
    served: true
    storage: true
    subresources:
      status: {}
