apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: pools.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Pool, plural: pools}
      versions:
        - name: v1
          served: true
          storage: true
          subresources:
            status: {}
            scale: {specReplicasPath: .spec.size, statusReplicasPath: .status.size}
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  x-kubernetes-validations:
                    - {rule: "!has(self.zone) || self.zone != 'moon'", message: not there, fieldPath: .zone}
                    - {rule: "!has(self.name) || self.name != 'root'", message: not that, fieldPath: .name}
                  properties:
                    size:
                      type: integer
                      default: 1
                      x-kubernetes-validations: [{rule: self <= 10, message: too big}, {rule: self >= oldSelf, message: never shrinks}]
                    zone: {type: string, pattern: "^[a-z]+$"}
                    name: {type: string, pattern: "^[a-z]+$"}
                    limits:
                      type: object
                      maxProperties: 8
                      additionalProperties: {type: integer, x-kubernetes-validations: [{rule: 10 / self > 1, message: too high}]}
                status:
                  type: object
                  properties: {size: {type: integer, minimum: 0}}
        - name: v1beta1
          served: true
          storage: false
          deprecated: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {zone: {type: string}, legacy: {type: string}}}
cases:
  - name: a CRD alone allows, prunes and defaults
    object: &pool {apiVersion: example.com/v1, kind: Pool, metadata: {name: p}, spec: {colour: red}, status: {size: 3}}
    expect:
      outcome: allow
      by: {policy: pools.example.com}
      warnings: [unknown field "spec.colour"]
      contains: {spec: {size: 1}}
      absent: [/spec/colour, /status]

  - name: fields come in the order of their names, and a value's own rules in theirs
    object: {from: *pool, patch: {spec: {zone: moon, name: root, size: 11, limits: {c: 9, a: 9, b: 9}}}}
    expect:
      outcome: deny
      message: >-
        [spec.zone: Invalid value: not there, spec.name: Invalid value: not that,
        spec.limits[a]: Invalid value: 9: too high, spec.limits[b]: Invalid value: 9: too high,
        spec.limits[c]: Invalid value: 9: too high, spec.size: Invalid value: 11: too big]

  - name: the schema's errors come before those of rules
    object: {from: *pool, patch: {spec: {zone: "1", name: "2", limits: {a: 9}}}}
    expect:
      outcome: deny
      message: >-
        [spec.name: Invalid value: "2": spec.name in body should match '^[a-z]+$',
        spec.zone: Invalid value: "1": spec.zone in body should match '^[a-z]+$', spec.limits[a]: Invalid value: 9: too high]

  - name: a rule that fails is an error
    object: {from: *pool, patch: {spec: {limits: {a: 0}}}}
    expect: {outcome: error, message: division by zero}

  - name: and so is a bad name
    object: {from: *pool, patch: {metadata: {name: Not_A_Name}}}
    expect: {outcome: error, code: 422}

  - name: and metadata of the wrong shape
    object: {from: *pool, patch: {metadata: {labels: {size: 3}}}}
    expect: {outcome: error, code: 400, message: Pool in version "v1" cannot be handled as a Pool}

  - name: a value that an update leaves alone is forgiven
    oldObject: &big {apiVersion: example.com/v1, kind: Pool, metadata: {name: p}, spec: {size: 11}}
    object: {from: *big, patch: {spec: {zone: east}}}
    expect: {outcome: allow, warnings: [too big], contains: {metadata: {generation: 2}}}

  - name: scaling runs the parent's rules
    subresource: scale
    parent: {from: *big, patch: {spec: {size: 5}}}
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: p}, spec: {replicas: 4}}
    expect: {outcome: deny, message: never shrinks}

  - name: status has its own schema
    subresource: status
    oldObject: *big
    object: {from: *big, patch: {status: {size: -1}}}
    expect: {outcome: deny, message: should be greater than or equal to 0}

  - name: an old version is warned of, and loses what the stored version lacks
    object: {apiVersion: example.com/v1beta1, kind: Pool, metadata: {name: p}, spec: {zone: east, legacy: kept}}
    expect:
      warnings: [example.com/v1beta1 Pool is deprecated; use example.com/v1 Pool]
      contains: {apiVersion: example.com/v1beta1, spec: {zone: east}}
      absent: [/spec/legacy, /spec/size]

  - name: a delete asks no schema
    oldObject: *big
    expect: skip
