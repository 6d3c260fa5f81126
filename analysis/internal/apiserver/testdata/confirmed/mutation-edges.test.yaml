# Mutations that touch identity, fail, or use what is around the object.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: rename}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [rename]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/metadata/name', value: 'other'}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: rename}
    spec: {policyName: rename}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: move-namespace}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [move-namespace]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/metadata/namespace', value: 'other'}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: move-namespace}
    spec: {policyName: move-namespace}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: rekind}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [rekind]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/kind', value: 'Secret'}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: rekind}
    spec: {policyName: rekind}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: stray}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [stray]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/stray', value: 1}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: stray}
    spec: {policyName: stray}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: copy}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [copy]
      mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: "[JSONPatch{op: 'copy', from: '/data/a', path: '/data/b'}, JSONPatch{op: 'move', from: '/data/a', path: '/data/c'}]"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: copy}
    spec: {policyName: copy}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: bad-op}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [bad-op]
      mutations:
        - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'merge', path: '/data'}]"}}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: bad-op}
    spec: {policyName: bad-op}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: empty}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [empty]
      mutations:
        - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'test'}].filter(p, false)"}}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: empty}
    spec: {policyName: empty}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: remove-missing}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [remove-missing]
      mutations:
        - {patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'remove', path: '/data/zz'}]"}}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: remove-missing}
    spec: {policyName: remove-missing}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: replace-missing}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [replace-missing]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/data/zz', value: 'v'}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: replace-missing}
    spec: {policyName: replace-missing}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: null-value}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [null-value]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/data', value: null}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: null-value}
    spec: {policyName: null-value}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: test-missing}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [test-missing]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'test', path: '/x/y', value: 'v'}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: test-missing}
    spec: {policyName: test-missing}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: typed-value}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [pods]
            resourceNames: [typed-value]
      mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: "[JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 's', image: 's'}}]"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: typed-value}
    spec: {policyName: typed-value}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: wrong-type-name}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [pods]
            resourceNames: [wrong-type-name]
      mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: "[JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 's', image: 's', resources: Object.spec.oops{}}}]"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: wrong-type-name}
    spec: {policyName: wrong-type-name}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: apply-null}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [apply-null]
      mutations:
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{data: {'a': null}}"}}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: apply-null}
    spec: {policyName: apply-null}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: apply-int}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [apply-int]
      mutations:
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{data: {'a': 1}}"}}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: apply-int}
    spec: {policyName: apply-int}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: apply-optional}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [apply-optional]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: 'Object{?data: object.?binaryData}'}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: apply-optional}
    spec: {policyName: apply-optional}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: apply-bytes}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [apply-bytes]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{binaryData: {'k': b'hi'}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: apply-bytes}
    spec: {policyName: apply-bytes}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: set-uid}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [set-uid]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{uid: 'abc', generation: 9}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: set-uid}
    spec: {policyName: set-uid}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: finalizer}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [finalizer]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{finalizers: ['example.com/b']}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: finalizer}
    spec: {policyName: finalizer}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: port-key}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [pods]
            resourceNames: [port-key]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{spec: Object.spec{containers: [Object.spec.containers{name: 'app', ports: [Object.spec.containers.ports{containerPort: 80}]}]}}"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: port-key}
    spec: {policyName: port-key}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: node-selector}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [pods]
            resourceNames: [node-selector]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{spec: Object.spec{nodeSelector: {'a': 'b'}}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: node-selector}
    spec: {policyName: node-selector}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: duplicate-env}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [pods]
            resourceNames: [duplicate-env]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'a': 'b'}}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: duplicate-env}
    spec: {policyName: duplicate-env}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: around}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [around]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{data: {'ns': string(namespaceObject.metadata.name), 'may': string(authorizer.group('').resource('pods').check('get').allowed()), 'old': string(oldObject == null), 'v': variables.v}}"
      variables: [{name: v, expression: request.operation}]
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: around}
    spec: {policyName: around}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: stale-variable}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE]
            resources: [configmaps]
            resourceNames: [stale-variable]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{data: {'first': variables.n}}"}
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{data: {'second': variables.n}}"}
      variables: [{name: "n", expression: string(size(object.data))}]
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: stale-variable}
    spec: {policyName: stale-variable}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: failing-condition}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [failing-condition]
      mutations:
        - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{data: {'a': 'b'}}"}}
      matchConditions: [{name: c, expression: "object.data.zz == 'x'"}]
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: failing-condition}
    spec: {policyName: failing-condition}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: with-params}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [with-params]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {string(params.metadata.name): 'seen'}}}"}
      paramKind: {apiVersion: v1, kind: ConfigMap}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: with-params}
    spec:
      policyName: with-params
      paramRef: {selector: {matchLabels: {use: it}}, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: cluster-scoped}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [namespaces]
            resourceNames: [cluster-scoped]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'ns': string(namespaceObject == null)}}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: cluster-scoped}
    spec: {policyName: cluster-scoped}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: relabel}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [secrets]}
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'checked': 'yes'}}}"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: relabel}
    spec: {policyName: relabel}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: after-relabel}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [secrets]}
        objectSelector: {matchLabels: {checked: 'yes'}}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: after-relabel}
    spec: {policyName: after-relabel, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: hpa}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: [autoscaling]
            apiVersions: [v2]
            operations: [CREATE]
            resources: [horizontalpodautoscalers]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: 'Object{spec: Object.spec{minReplicas: 2}}'}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: hpa}
    spec: {policyName: hpa}
cluster:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: p1, labels: {use: it}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: p2, labels: {use: it}}}
cases:
  - name: renaming
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: rename}, data: {a: x}}
    expect: {allowed: true, warnings: [], contains: {data: {a: x}, metadata: {name: other}}}
  - name: moving to another namespace
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: move-namespace}, data: {a: x}}
    expect:
      allowed: false
      code: 400
      reason: BadRequest
      message: the namespace of the provided object does not match the namespace sent on the request
      warnings: []
  - name: changing the kind
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: rekind}, data: {a: x}}
    expect:
      allowed: false
      code: 500
      reason: InternalError
      message: 'Internal error occurred: illegal base64 data at input byte 0'
      warnings: []
  - name: adding an unknown field
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: stray}, data: {a: x}}
    expect:
      allowed: false
      code: 500
      reason: InternalError
      message: 'Internal error occurred: strict decoding error: unknown field "stray"'
      warnings: []
  - name: copy and move
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: copy}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains: {data: {b: x, c: x}, metadata: {name: copy}}
  - name: an unknown op
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: bad-op}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'bad-op' with binding 'bad-op' denied request: JSON Patch: Unexpected kind: merge"
      warnings: []
  - name: an empty patch
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: empty}, data: {a: x}}
    expect: {allowed: true, warnings: [], contains: {data: {a: x}, metadata: {name: empty}}}
  - name: removing what is missing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: remove-missing}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'remove-missing' with binding 'remove-missing' denied request: JSON Patch: error in remove for path: '/data/zz': Unable to remove nonexistent key: zz: missing value"
      warnings: []
  - name: replacing what is missing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: replace-missing}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains: {data: {a: x, zz: v}, metadata: {name: replace-missing}}
  - name: a null value
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: null-value}, data: {a: x}}
    expect: {allowed: true, warnings: [], contains: {metadata: {name: null-value}}}
  - name: a test under a missing parent
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: test-missing}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'test-missing' with binding 'test-missing' denied request: JSON Patch: test operation does not apply: is missing path: /x/y: missing value"
      warnings: []
  - name: applying null
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: apply-null}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'apply-null' with binding 'apply-null' denied request: error applying patch: failed to convert patch object to typed object: .data.a: expected string, got &value.valueUnstructured{Value:0}"
      warnings: []
  - name: applying a wrong type
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: apply-int}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'apply-int' with binding 'apply-int' denied request: error applying patch: failed to convert patch object to typed object: .data.a: expected string, got &value.valueUnstructured{Value:1}"
      warnings: []
  - name: an optional field
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: apply-optional}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains: {data: {a: x}, metadata: {name: apply-optional}}
  - name: applying bytes
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: apply-bytes}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'apply-bytes' with binding 'apply-bytes' denied request: error applying patch: failed to convert patch object to typed object: .binaryData.k: expected string, got &value.valueUnstructured{Value:[]uint8{0x68, 0x69}}"
      warnings: []
  - name: setting the uid
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: set-uid}, data: {a: x}}
    expect: {allowed: true, warnings: [], contains: {data: {a: x}, metadata: {name: set-uid}}}
  - name: namespace, authorizer and variables
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: around}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains:
        data: {a: x, may: 'false', ns: default, old: 'true', v: CREATE}
        metadata: {name: around}
  - name: a variable across two mutations
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: stale-variable}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains: {data: {a: x, first: '1', second: '2'}, metadata: {name: stale-variable}}
  - name: a failing match condition
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: failing-condition}, data: {a: x}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'failing-condition' with binding 'failing-condition' denied request: expression 'object.data.zz == 'x'' resulted in error: no such key: zz"
      warnings: []
  - name: each selected param mutates
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: with-params}, data: {a: x}}
    expect:
      allowed: true
      warnings: []
      contains: {data: {a: x}, metadata: {name: with-params, labels: {p1: seen, p2: seen}}}
  - name: renaming on update
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: rename}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: rename}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'ConfigMap "other" is invalid: metadata.name: Invalid value: "other": field is immutable'
      warnings: []
  - name: setting the uid on update
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: set-uid}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: set-uid}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: 'ConfigMap "set-uid" is invalid: metadata.uid: Invalid value: "abc": field is immutable'
      warnings: []
  - name: finalizers are a set
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: finalizer, finalizers: [example.com/a]}
    expect:
      allowed: true
      warnings: []
      contains: {metadata: {finalizers: [example.com/a, example.com/b]}}
  - name: a typed value
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: typed-value}
      spec: {containers: [{name: app, image: 'app:1'}]}
    expect:
      allowed: true
      warnings: []
      contains:
        spec:
          containers:
            - image: app:1
              imagePullPolicy: IfNotPresent
              name: app
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
            - image: s
              imagePullPolicy: Always
              name: s
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
  - name: a wrong type name
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: wrong-type-name}
      spec: {containers: [{name: app, image: 'app:1'}]}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'wrong-type-name' with binding 'wrong-type-name' denied request: type mismatch: unexpected type name \"Object.spec.oops\", expected \"Object.spec.containers.resources\", which matches field name path from root Object type"
      warnings: []
  - name: a defaulted key
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: port-key}
      spec: {containers: [{name: app, image: 'app:1'}]}
    expect:
      allowed: true
      warnings: []
      contains:
        spec:
          containers:
            - image: app:1
              imagePullPolicy: IfNotPresent
              name: app
              ports: [{containerPort: 80, protocol: TCP}]
              resources: {}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
  - name: an atomic map
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: node-selector}
      spec: {containers: [{name: app, image: 'app:1'}]}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'node-selector' with binding 'node-selector' denied request: error applying patch: invalid ApplyConfiguration: may not mutate atomic arrays, maps or structs: .spec.nodeSelector"
      warnings: []
  - name: an object with duplicate keys
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: duplicate-env}
      spec: {containers: [{name: a, image: a, env: [{name: A}, {name: A}]}]}
    expect:
      allowed: true
      warnings:
        - 'spec.containers[0].env[1]: hides previous definition of "A", which may be dropped when using apply'
      contains: {metadata: {labels: {a: b}}}
  - name: a Namespace has no namespaceObject
    object: {apiVersion: v1, kind: Namespace, metadata: {name: cluster-scoped}}
    expect:
      allowed: true
      warnings: []
      contains: {metadata: {labels: {kubernetes.io/metadata.name: cluster-scoped, ns: 'true'}}}
  - name: a mutated label selects a validating policy
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "secrets \"s\" is forbidden: ValidatingAdmissionPolicy 'after-relabel' with binding 'after-relabel' denied request: failed expression: false"
      warnings: []
  - name: a mutation in an equivalent built-in version
    object:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: h}
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'hpa' with binding 'hpa' denied request: converting (v2.HorizontalPodAutoscaler) to (v1.HorizontalPodAutoscaler): unknown conversion"
      warnings: []
