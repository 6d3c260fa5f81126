# Keywords of a CRD schema, and the metadata of a custom resource.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: things.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Thing, plural: things}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                metadata: {type: object, properties: {name: {type: string, maxLength: 12}}}
                spec:
                  type: object
                  properties:
                    set: {type: array, items: {type: string}, x-kubernetes-list-type: set}
                    map:
                      type: array
                      x-kubernetes-list-type: map
                      x-kubernetes-list-map-keys: [k]
                      items:
                        type: object
                        required: [k]
                        properties: {k: {type: string}, v: {type: integer, maximum: 5}}
                    atomic: {type: array, maxItems: 5, items: {type: integer, maximum: 5}}
                    port:
                      x-kubernetes-int-or-string: true
                      x-kubernetes-validations: [{rule: "type(self) == int || self.endsWith('%')"}]
                    any: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    embedded: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                    maybe: {type: string, nullable: true, default: d}
                    when:
                      type: string
                      format: date-time
                      x-kubernetes-validations: [{rule: self.getFullYear() > 2000}]
                    span:
                      type: string
                      format: duration
                      x-kubernetes-validations: [{rule: "self < duration('1h')", reason: FieldValueForbidden}]
                    small: {type: integer, format: int32}
                    ratio: {type: number, multipleOf: 0.5}
                    id: {type: string, format: uuid}
                    word: {type: string, pattern: '^[a-z]+$', minLength: 2}
                    either:
                      type: object
                      properties: {a: {type: string}, b: {type: string}}
                      oneOf: [{required: [a]}, {required: [b]}]
                    dict:
                      type: object
                      maxProperties: 3
                      additionalProperties:
                        type: string
                        maxLength: 5
                        x-kubernetes-validations: [{rule: self == oldSelf, message: fixed}]
                    need:
                      type: object
                      required: [x]
                      properties: {x: {type: string}, z: {type: string}}
                      x-kubernetes-validations:
                        - {rule: "!has(self.z) || self.z != 'no'", reason: FieldValueDuplicate, fieldPath: .z}
                    loud:
                      type: string
                      maxLength: 9
                      x-kubernetes-validations:
                        - {rule: "self == 'a'", messageExpression: string(1 / (size(self) - 2)), message: fallback}
                        - {rule: "self != 'req'", reason: FieldValueRequired}
cases:
  - name: a duplicate in a set
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {set: [a, a]}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.set[1]: Duplicate value: "a"'
      warnings: []
  - name: a duplicate key in a map list
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {map: [{k: a}, {k: a}]}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.map[1]: Duplicate value: {"k":"a"}'
      warnings: []
  - name: a missing key in a map list
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {map: [{v: 1}]}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.map[0].k: Required value, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: an old duplicate is ratcheted
    oldObject:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {set: [a, a]}
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {set: [a, a, b]}
    expect: {allowed: true, warnings: []}
  - name: a moved map item is ratcheted
    oldObject:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {map: [{k: a, v: 9}]}
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {map: [{k: b}, {k: a, v: 9}]}
    expect: {allowed: true, warnings: []}
  - name: an item of an atomic list is not
    oldObject: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {atomic: [9]}}
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {atomic: [9, 1]}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.atomic[0]: Invalid value: 9: spec.atomic[0] in body should be less than or equal to 5'
      warnings: []
  - name: a required field is not ratcheted when its parent changes
    oldObject:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {need: {z: a}}
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {need: {z: b}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.need.x: Required value, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: int-or-string takes no boolean
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {port: true}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.port: Invalid value: "boolean": spec.port in body must be of type integer,string: "boolean", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: int-or-string in a rule
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {port: http}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "Thing.example.com \"t\" is invalid: spec.port: Invalid value: \"http\": failed rule: type(self) == int || self.endsWith('%')"
      warnings: []
  - name: unknown fields are kept where the schema says
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {any: {a: {b: null}}, stray: 1, map: [{k: a, stray: 1}]}
    expect:
      allowed: true
      warnings: ['unknown field "spec.map[0].stray"', unknown field "spec.stray"]
      contains: {spec: {any: {a: {b: null}}, map: [{k: a}], maybe: d}}
  - name: an embedded resource needs its kind
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {embedded: {metadata: {name: a}}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.embedded.apiVersion: Required value, spec.embedded.kind: Required value, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: embedded metadata is pruned
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {embedded: {apiVersion: v1, kind: A, metadata: {name: a, stray: 1}}}
    expect:
      allowed: true
      warnings: [unknown field "spec.embedded.metadata.stray"]
      contains: {spec: {embedded: {apiVersion: v1, kind: A, metadata: {name: a}}}}
  - name: a nullable null gets no default
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {maybe: null}}
    expect: {allowed: true, warnings: [], contains: {spec: {maybe: null}}}
  - name: a null list item
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {atomic: [null]}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.atomic[0]: Invalid value: "null": spec.atomic[0] in body must be of type integer: "null", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: a bad date
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {when: yesterday}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.when: Invalid value: "yesterday": spec.when in body must be of type date-time: "yesterday", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: a date in a rule
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {when: '1999-01-01T00:00:00Z'}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.when: Invalid value: "1999-01-01T00:00:00Z": failed rule: self.getFullYear() > 2000'
      warnings: []
  - name: a duration in a rule
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {span: 2h}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "Thing.example.com \"t\" is invalid: spec.span: Forbidden: failed rule: self < duration('1h')"
      warnings: []
  - name: past int32
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {small: 3000000000}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: <nil>: Invalid value: "": Checked value must be of type integer with format int32 in spec.small'
      warnings: []
  - name: a fraction for an integer
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {small: 1.5}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.small: Invalid value: "float64": spec.small in body must be of type int32: "float64", <nil>: Invalid value: "": Checked value must be of type integer with format int32 in spec.small, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: multipleOf
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {ratio: 0.3}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.ratio: Invalid value: 0.3: spec.ratio in body should be a multiple of 0.5'
      warnings: []
  - name: a format
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {id: x}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.id: Invalid value: "x": spec.id in body must be of type uuid: "x", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: two faults at once
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {word: A, id: x}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.id: Invalid value: "x": spec.id in body must be of type uuid: "x", spec.word: Invalid value: "A": spec.word in body should be at least 2 chars long, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: oneOf
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {either: {a: x, b: x}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: <nil>: Invalid value: "": "spec.either" must validate one and only one schema (oneOf). Found 2 valid alternatives'
      warnings: []
  - name: a transition rule on map values
    oldObject:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {dict: {a: z}}
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {dict: {a: x, b: x}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.dict[a]: Invalid value: "x": fixed'
      warnings: []
  - name: too long a value stops the rules
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {dict: {a: toolong}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec.dict.a: Too long: may not be more than 5 bytes, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: the reason Duplicate
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t}
      spec: {need: {x: a, z: 'no'}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.need.z: Duplicate value'
      warnings: []
  - name: a failing messageExpression
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {loud: bb}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: spec.loud: Invalid value: "bb": fallback'
      warnings: []
  - name: the reason Required
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: {loud: req}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "Thing.example.com \"t\" is invalid: [spec.loud: Invalid value: \"req\": 1, spec.loud: Required value: failed rule: self != 'req']"
      warnings: []
  - name: a name against the schema
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: much-too-long-a-name}
      spec: {}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "much-too-long-a-name" is invalid: [metadata.name: Too long: may not be more than 12 bytes, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: a name that is no subdomain
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: A_b}, spec: {}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "Thing.example.com \"A_b\" is invalid: metadata.name: Invalid value: \"A_b\": a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character (e.g. 'example.com', regex used for validation is '[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*')"
      warnings: []
  - name: no name
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {}, spec: {}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "" is invalid: [metadata.name: Required value: name or generateName is required, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: a generated name
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {generateName: t-}, spec: {}}
    expect: {allowed: true, warnings: []}
  - name: too long a generated name
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {generateName: rather-long-}
      spec: {}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "rather-long-bcdfg" is invalid: [metadata.name: Too long: may not be more than 12 bytes, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: a bad label
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t, labels: {a: not valid}}
      spec: {}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "Thing.example.com \"t\" is invalid: metadata.labels: Invalid value: \"not valid\": a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and must start and end with an alphanumeric character (e.g. 'MyValue',  or 'my_value',  or '12345', regex used for validation is '(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?')"
      warnings: []
  - name: unknown metadata is pruned
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t, stray: 1}, spec: {}}
    expect: {allowed: true, warnings: [unknown field "metadata.stray"]}
  - name: an unqualified finalizer
    object:
      apiVersion: example.com/v1
      kind: Thing
      metadata: {name: t, finalizers: [f]}
      spec: {}
    expect:
      allowed: true
      warnings:
        - 'metadata.finalizers: "f": prefer a domain-qualified finalizer name to avoid accidental conflicts with other finalizer writers'
  - name: a wrong type at the top
    object: {apiVersion: example.com/v1, kind: Thing, metadata: {name: t}, spec: 1}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Thing.example.com "t" is invalid: [spec: Invalid value: "integer": spec in body must be of type object: "integer", <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
