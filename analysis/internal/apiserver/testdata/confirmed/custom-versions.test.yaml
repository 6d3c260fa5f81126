# A CRD with several versions and no conversion webhook.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: gears.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Gear, plural: gears}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec: {type: object, properties: {a: {type: string}, d: {type: string, default: one}}}
        - name: v2
          served: true
          storage: false
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties: {a: {type: string}, b: {type: string}, e: {type: string, default: two}}
        - name: v1beta1
          served: true
          storage: false
          schema:
            openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {a: {type: string}}}}}
          deprecated: true
          deprecationWarning: use v1
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: as-v1}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: [example.com], apiVersions: [v1], operations: ['*'], resources: [gears]}
      auditAnnotations:
        - key: request
          valueExpression: "[request.operation, request.kind.group, request.kind.version, request.kind.kind, request.resource.resource, request.?subResource.orValue('-'), request.requestKind.version, request.?requestSubResource.orValue('-'), request.?name.orValue('-'), request.?namespace.orValue('-')].join(' ')"
        - {key: version, valueExpression: 'object == null ? "-" : string(object.apiVersion)'}
        - key: spec
          valueExpression: "object == null ? \"-\" : object.spec.map(k, string(k)).sort().join(',')"
        - key: old
          valueExpression: "oldObject == null ? '-' : string(oldObject.apiVersion) + ' ' + oldObject.spec.map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: as-v1}
    spec: {policyName: as-v1, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: as-v2}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: [example.com], apiVersions: [v2], operations: ['*'], resources: [gears]}
      auditAnnotations:
        - key: spec
          valueExpression: "object == null ? \"-\" : object.spec.map(k, string(k)).sort().join(',')"
        - key: old
          valueExpression: "oldObject == null ? '-' : oldObject.spec.map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: as-v2}
    spec: {policyName: as-v2, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: in-v1}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: [example.com]
            apiVersions: [v1]
            operations: [CREATE]
            resources: [gears]
            resourceNames: [mutated]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{spec: Object.spec{a: 'set'}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: in-v1}
    spec: {policyName: in-v1}
cases:
  - name: the stored version prunes what another has
    object:
      apiVersion: example.com/v2
      kind: Gear
      metadata: {name: g}
      spec: {a: x, b: x}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        as-v1/old: '-'
        as-v1/request: CREATE example.com v1 Gear gears - v2 - g default
        as-v1/spec: a,b,e
        as-v1/version: example.com/v1
        as-v2/old: '-'
        as-v2/spec: a,b,e
      contains: {spec: {a: x}}
  - name: in the stored version
    object: {apiVersion: example.com/v1, kind: Gear, metadata: {name: g}, spec: {a: x}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        as-v1/old: '-'
        as-v1/request: CREATE example.com v1 Gear gears - v1 - g default
        as-v1/spec: a,d
        as-v1/version: example.com/v1
        as-v2/old: '-'
        as-v2/spec: a,d
      contains: {spec: {a: x, d: one}}
  - name: an update in another version
    oldObject:
      apiVersion: example.com/v2
      kind: Gear
      metadata: {name: g}
      spec: {a: x, b: x}
    object:
      apiVersion: example.com/v2
      kind: Gear
      metadata: {name: g}
      spec: {a: z, b: x}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        as-v1/old: example.com/v1 a
        as-v1/request: UPDATE example.com v1 Gear gears - v2 - g default
        as-v1/spec: a,b,e
        as-v1/version: example.com/v1
        as-v2/old: a
        as-v2/spec: a,b,e
      contains: {spec: {a: z}, metadata: {generation: 2}}
  - name: a deletion in another version
    oldObject: {apiVersion: example.com/v2, kind: Gear, metadata: {name: g}, spec: {a: x}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        as-v1/old: example.com/v1 a
        as-v1/request: DELETE example.com v1 Gear gears - v2 - g default
        as-v1/spec: '-'
        as-v1/version: '-'
        as-v2/old: a
        as-v2/spec: '-'
  - name: a mutation in an equivalent version
    object: {apiVersion: example.com/v2, kind: Gear, metadata: {name: mutated}, spec: {b: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'in-v1' with binding 'in-v1' denied request: error applying patch: failed to convert original object to typed object: .spec.b: field not declared in schema"
      warnings: []
  - name: a deprecated version
    object: {apiVersion: example.com/v1beta1, kind: Gear, metadata: {name: g}, spec: {}}
    expect:
      allowed: true
      warnings: [use v1]
      auditAnnotations:
        as-v1/old: '-'
        as-v1/request: CREATE example.com v1 Gear gears - v1beta1 - g default
        as-v1/version: example.com/v1
        as-v2/old: '-'
