# The status and the scale of a custom resource.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: widgets.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Widget, plural: widgets}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    replicas: {type: integer, default: 1, maximum: 10}
                    mode: {type: string, enum: [a, b]}
                  x-kubernetes-validations: [{rule: self.replicas != 7, message: not seven}]
                status:
                  type: object
                  properties:
                    replicas: {type: integer}
                    selector: {type: string}
                    phase:
                      type: string
                      default: New
                      x-kubernetes-validations: [{rule: "oldSelf != 'Done' || self == 'Done'", message: stays done}]
          subresources:
            status: {}
            scale:
              specReplicasPath: .spec.replicas
              statusReplicasPath: .status.replicas
              labelSelectorPath: .status.selector
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: plains.example.com}
    spec:
      group: example.com
      scope: Cluster
      names: {kind: Plain, plural: plains}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    replicas: {type: integer, default: 1, maximum: 10}
                    mode: {type: string, enum: [a, b]}
                  x-kubernetes-validations: [{rule: self.replicas != 7, message: not seven}]
                status:
                  type: object
                  properties:
                    replicas: {type: integer}
                    selector: {type: string}
                    phase:
                      type: string
                      default: New
                      x-kubernetes-validations: [{rule: "oldSelf != 'Done' || self == 'Done'", message: stays done}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: [example.com], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}
      auditAnnotations:
        - key: request
          valueExpression: "[request.operation, request.kind.group, request.kind.version, request.kind.kind, request.resource.resource, request.?subResource.orValue('-'), request.requestKind.version, request.?requestSubResource.orValue('-'), request.?name.orValue('-'), request.?namespace.orValue('-')].join(' ')"
        - key: metadata
          valueExpression: "object == null ? '-' : object.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',')"
        - key: old
          valueExpression: "oldObject == null ? '-' : oldObject.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',')"
        - key: generation
          valueExpression: "object == null ? '-' : string(object.metadata.?generation.orValue(0))"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: double}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [UPDATE]
            resources: [widgets/scale]
            resourceNames: [doubled]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/spec/replicas', value: object.spec.replicas * 2}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: double}
    spec: {policyName: double}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: apply}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [UPDATE]
            resources: [widgets/scale]
            resourceNames: [applied]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: 'Object{spec: Object.spec{replicas: 2}}'}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: apply}
    spec: {policyName: apply}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: phase}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [UPDATE]
            resources: [widgets/status]
            resourceNames: [applied]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{status: Object.status{phase: 'Set'}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: phase}
    spec: {policyName: phase}
cases:
  - name: scale
    parent:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {replicas: 2}
      status: {replicas: 2, selector: a=b}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 3}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '0'
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/request: UPDATE autoscaling v1 Scale widgets scale v1 scale w default
      contains: {spec: {replicas: 3}, status: {replicas: 2, selector: a=b}}
  - name: scale with no status
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: 3}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '0'
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/request: UPDATE autoscaling v1 Scale widgets scale v1 scale w default
      contains: {spec: {replicas: 3}, status: {replicas: 0}}
  - name: scale past the maximum
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: 11}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: spec.replicas: Invalid value: 11: spec.replicas in body should be less than or equal to 10'
      warnings: []
  - name: scale against a rule
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: 7}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: spec: Invalid value: not seven'
      warnings: []
  - name: scale with no spec
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: 2}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '0'
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/request: UPDATE autoscaling v1 Scale widgets scale v1 scale w default
  - name: a negative scale
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: w}, spec: {replicas: -1}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: .spec.replicas: Invalid value: -1: should be a non-negative integer'
      warnings: []
  - name: a patch of a custom Scale
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: doubled}, spec: {}}
    subresource: scale
    object:
      apiVersion: autoscaling/v1
      kind: Scale
      metadata: {name: doubled}
      spec: {replicas: 3}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'double' with binding 'double' denied request: request to convert CR to an invalid group/version: autoscaling/v1"
      warnings: []
  - name: an apply configuration of a custom Scale
    parent: {apiVersion: example.com/v1, kind: Widget, metadata: {name: applied}, spec: {}}
    subresource: scale
    object:
      apiVersion: autoscaling/v1
      kind: Scale
      metadata: {name: applied}
      spec: {replicas: 3}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'apply' with binding 'apply' denied request: error applying patch: failed to convert patch object to typed object: no corresponding type for autoscaling/v1, Kind=Scale"
      warnings: []
  - name: an apply configuration of status
    subresource: status
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: applied}, spec: {}}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: applied}
      spec: {}
      status: {}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '1'
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: UPDATE example.com v1 Widget widgets status v1 status applied default
      contains: {status: {phase: Set}}
  - name: negative replicas on create
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {replicas: -1}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: .spec.replicas: Invalid value: -1: should be a non-negative integer'
      warnings: []
  - name: status ignores spec and labels
    subresource: status
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w, labels: {a: b}}
      spec: {replicas: 99}
      status: {replicas: 1}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '1'
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: UPDATE example.com v1 Widget widgets status v1 status w default
      contains: {spec: {replicas: 1}, status: {phase: New, replicas: 1}}
      absent: [/metadata/labels]
  - name: a transition rule in status
    subresource: status
    oldObject:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {}
      status: {phase: Done}
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}, status: {}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: status.phase: Invalid value: "New": stays done'
      warnings: []
  - name: a wrong type in status
    subresource: status
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {}
      status: {replicas: x}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'Widget.example.com "w" is invalid: [status.replicas: Invalid value: "string": replicas in body must be of type integer: "string", .status.replicas: Invalid value: 0: .status.replicas accessor error: x is of the type string, expected int64, <nil>: Invalid value: null: some validation rules were not checked because the object was invalid; correct the existing errors to complete validation]'
      warnings: []
  - name: status of an object whose spec breaks a rule
    subresource: status
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {replicas: 7}}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {replicas: 7}
      status: {}
    expect:
      allowed: true
      warnings: ['spec: Invalid value: not seven']
      auditAnnotations:
        seen/generation: '1'
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: UPDATE example.com v1 Widget widgets status v1 status w default
  - name: an update keeps the status
    oldObject:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {}
      status: {phase: Done}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w}
      spec: {replicas: 2}
      status: {phase: X}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '2'
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: UPDATE example.com v1 Widget widgets - v1 - w default
      contains: {status: {phase: Done}}
  - name: a label does not bump the generation
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    object:
      apiVersion: example.com/v1
      kind: Widget
      metadata: {name: w, labels: {a: b}}
      spec: {}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '1'
        seen/metadata: creationTimestamp,generation,labels,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: UPDATE example.com v1 Widget widgets - v1 - w default
  - name: with no subresource status is content
    oldObject: {apiVersion: example.com/v1, kind: Plain, metadata: {name: p}, status: {phase: A}}
    object: {apiVersion: example.com/v1, kind: Plain, metadata: {name: p}, status: {phase: B}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '2'
        seen/metadata: creationTimestamp,generation,name,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,resourceVersion,uid
        seen/request: UPDATE example.com v1 Plain plains - v1 - p -
      contains: {status: {phase: B}}
  - name: a cluster-scoped object loses its namespace
    object: {apiVersion: example.com/v1, kind: Plain, metadata: {name: p, namespace: x}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '1'
        seen/metadata: creationTimestamp,generation,name,uid
        seen/old: '-'
        seen/request: CREATE example.com v1 Plain plains - v1 - p -
      absent: [/metadata/namespace]
  - name: deleting a custom resource
    oldObject: {apiVersion: example.com/v1, kind: Widget, metadata: {name: w}, spec: {}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/generation: '-'
        seen/metadata: '-'
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/request: DELETE example.com v1 Widget widgets - v1 - w default
