# Run-time cost limits, place by place.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: condition-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [condition-cost]
      matchConditions:
        - {name: c, expression: 'lists.range(500).all(a, lists.range(500).all(b, a + b >= 0))'}
      validations: [{expression: 'true'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: condition-cost}
    spec: {policyName: condition-cost, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: condition-budget}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [condition-budget]
      matchConditions:
        - {name: c0, expression: 'lists.range(300).all(a, lists.range(300).all(b, a + b >= 0))'}
        - {name: c1, expression: 'lists.range(300).all(a, lists.range(301).all(b, a + b >= 0))'}
        - {name: c2, expression: 'lists.range(300).all(a, lists.range(302).all(b, a + b >= 0))'}
        - {name: c3, expression: 'lists.range(300).all(a, lists.range(303).all(b, a + b >= 0))'}
        - {name: c4, expression: 'lists.range(300).all(a, lists.range(304).all(b, a + b >= 0))'}
      validations: [{expression: 'true'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: condition-budget}
    spec: {policyName: condition-budget, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: variable-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [variable-cost]
      variables:
        - {name: v, expression: 'lists.range(500).all(a, lists.range(500).all(b, a + b >= 0))'}
      validations: [{expression: variables.v}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: variable-cost}
    spec: {policyName: variable-cost, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: message-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [message-cost]
      validations:
        - expression: 'false'
          message: plain
          messageExpression: string(lists.range(500).all(a, lists.range(500).all(b, a + b >= 0)))
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: message-cost}
    spec: {policyName: message-cost, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: annotation-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [annotation-cost]
      auditAnnotations:
        - {key: k, valueExpression: 'string(lists.range(500).all(a, lists.range(500).all(b, a + b >= 0)))'}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: annotation-cost}
    spec: {policyName: annotation-cost, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: ignored-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [ignored-cost]
      failurePolicy: Ignore
      validations:
        - {expression: 'lists.range(500).all(a, lists.range(500).all(b, a + b >= 0))'}
        - {expression: 'false'}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: ignored-cost}
    spec: {policyName: ignored-cost, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: two-checks}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [two-checks]
      validations:
        - expression: "authorizer.path('/0').check('get').allowed() || authorizer.path('/1').check('get').allowed()"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: two-checks}
    spec: {policyName: two-checks, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: three-checks}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [three-checks]
      validations:
        - expression: "authorizer.path('/0').check('get').allowed() || authorizer.path('/1').check('get').allowed() || authorizer.path('/2').check('get').allowed()"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: three-checks}
    spec: {policyName: three-checks, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: mutation-cost}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [mutation-cost]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{data: {'a': string(lists.range(500).all(a, lists.range(500).all(b, a + b >= 0)))}}"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: mutation-cost}
    spec: {policyName: mutation-cost}
cases:
  - name: a match condition past its limit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: condition-cost}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"condition-cost\" is forbidden: ValidatingAdmissionPolicy 'condition-cost' with binding 'condition-cost' denied request: expression 'lists.range(500).all(a, lists.range(500).all(b, a + b >= 0))' resulted in error: operation cancelled: actual cost limit exceeded"
      warnings: []
  - name: match conditions share a smaller budget
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: condition-budget}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"condition-budget\" is forbidden: ValidatingAdmissionPolicy 'condition-budget' with binding 'condition-budget' denied request: validation failed due to running out of cost budget, no further validation rules will be run"
      warnings: []
  - name: a variable past its limit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: variable-cost}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"variable-cost\" is forbidden: ValidatingAdmissionPolicy 'variable-cost' with binding 'variable-cost' denied request: expression 'variables.v' resulted in error: composited variable \"v\" fails to evaluate: operation cancelled: actual cost limit exceeded"
      warnings: []
  - name: a message past its limit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: message-cost}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"message-cost\" is forbidden: ValidatingAdmissionPolicy 'message-cost' with binding 'message-cost' denied request: plain"
      warnings: []
  - name: an annotation past its limit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: annotation-cost}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"annotation-cost\" is forbidden: ValidatingAdmissionPolicy 'annotation-cost' with binding 'annotation-cost' denied request: expression 'string(lists.range(500).all(a, lists.range(500).all(b, a + b >= 0)))' resulted in error: operation cancelled: actual cost limit exceeded"
      warnings: []
  - name: a limit under Ignore
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored-cost}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"ignored-cost\" is forbidden: ValidatingAdmissionPolicy 'ignored-cost' with binding 'ignored-cost' denied request: failed expression: false"
      warnings: []
  - name: two authorizer checks fit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: two-checks}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"two-checks\" is forbidden: ValidatingAdmissionPolicy 'two-checks' with binding 'two-checks' denied request: failed expression: authorizer.path('/0').check('get').allowed() || authorizer.path('/1').check('get').allowed()"
      warnings: []
  - name: three do not
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: three-checks}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"three-checks\" is forbidden: ValidatingAdmissionPolicy 'three-checks' with binding 'three-checks' denied request: expression 'authorizer.path('/0').check('get').allowed() || authorizer.path('/1').check('get').allowed() || authorizer.path('/2').check('get').allowed()' resulted in error: operation cancelled: actual cost limit exceeded"
      warnings: []
  - name: a mutation past its limit
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: mutation-cost}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'mutation-cost' with binding 'mutation-cost' denied request: expression 'Object{data: {'a': string(lists.range(500).all(a, lists.range(500).all(b, a + b >= 0)))}}' resulted in error: operation cancelled: actual cost limit exceeded"
      warnings: []
