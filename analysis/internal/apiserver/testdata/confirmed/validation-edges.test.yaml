# Actions, annotations, reasons and params, where they meet.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: twice}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [twice]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: twice}
    spec: {policyName: twice, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: twice-1}
    spec: {policyName: twice, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: same-warning}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [same-warning]
      paramKind: {apiVersion: v1, kind: ConfigMap}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: same-warning}
    spec:
      policyName: same-warning
      validationActions: [Warn]
      paramRef: {selector: {matchLabels: {use: it}}, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: warn-audit}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [warn-audit]
      validations: [{expression: 'true'}, {expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: warn-audit}
    spec: {policyName: warn-audit, validationActions: [Warn, Audit]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: two-values}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [two-values]
      paramKind: {apiVersion: v1, kind: ConfigMap}
      auditAnnotations: [{key: k, valueExpression: string(params.metadata.name)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: two-values}
    spec:
      policyName: two-values
      validationActions: [Deny]
      paramRef: {selector: {matchLabels: {use: it}}, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: two-bindings}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [two-bindings]
      paramKind: {apiVersion: v1, kind: ConfigMap}
      auditAnnotations: [{key: k, valueExpression: string(params.metadata.name)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: two-bindings}
    spec:
      policyName: two-bindings
      validationActions: [Deny]
      paramRef: {name: p1, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: two-bindings-1}
    spec:
      policyName: two-bindings
      validationActions: [Deny]
      paramRef: {name: p2, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-value}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [no-value]
      auditAnnotations: [{key: a, valueExpression: 'null'}, {key: b, valueExpression: "''"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-value}
    spec: {policyName: no-value, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: ignored-note}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [ignored-note]
      failurePolicy: Ignore
      auditAnnotations:
        - {key: a, valueExpression: string(object.zz)}
        - {key: b, valueExpression: "'kept'"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: ignored-note}
    spec: {policyName: ignored-note, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: note-and-deny}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [note-and-deny]
      validations: [{expression: 'false'}]
      auditAnnotations: [{key: a, valueExpression: "'kept'"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: note-and-deny}
    spec: {policyName: note-and-deny, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: too-large}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [too-large]
      validations: [{expression: 'false', reason: RequestEntityTooLarge}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: too-large}
    spec: {policyName: too-large, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: error-reason}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [error-reason]
      validations: [{expression: object.zz == 1, reason: Forbidden}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: error-reason}
    spec: {policyName: error-reason, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: odd}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [odd]
      validations: [{expression: 'false', messageExpression: "'caf\\u00e9 \"quoted\" \\\\ a\\tb'"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: odd}
    spec: {policyName: odd, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: quotes}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [quotes]
      validations: [{expression: 'false', messageExpression: "'caf\\u00e9 \"quoted\" \\\\ end'"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: quotes}
    spec: {policyName: quotes, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: multi-line}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [multi-line]
      validations: [{expression: 'false ||

            false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: multi-line}
    spec: {policyName: multi-line, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: multi-line-error}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [multi-line-error]
      validations: [{expression: 'false ||

            object.zz == 1', message: m}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: multi-line-error}
    spec: {policyName: multi-line-error, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: condition-warn}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [condition-warn]
      matchConditions: [{name: c, expression: object.zz == 1}]
      validations: [{expression: 'true'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: condition-warn}
    spec: {policyName: condition-warn, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: two-conditions}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [two-conditions]
      matchConditions:
        - {name: a, expression: object.yy == 1}
        - {name: b, expression: object.zz == 1}
      validations: [{expression: 'true'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: two-conditions}
    spec: {policyName: two-conditions, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: condition-params}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [condition-params]
      matchConditions:
        - name: a
          expression: "params.data.k == 'v' && !authorizer.requestResource.check('create').allowed()"
      paramKind: {apiVersion: v1, kind: ConfigMap}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: condition-params}
    spec:
      policyName: condition-params
      validationActions: [Deny]
      paramRef: {name: p1, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: ignored-param}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [ignored-param]
      failurePolicy: Ignore
      paramKind: {apiVersion: v1, kind: ConfigMap}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: ignored-param}
    spec:
      policyName: ignored-param
      validationActions: [Deny]
      paramRef: {name: absent, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: stray-ref}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [stray-ref]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: stray-ref}
    spec:
      policyName: stray-ref
      validationActions: [Deny]
      paramRef: {name: absent, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: param-fields}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [param-fields]
      paramKind: {apiVersion: v1, kind: ConfigMap}
      validations:
        - expression: 'false'
          messageExpression: "params.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',') + ' ' + params.map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: param-fields}
    spec:
      policyName: param-fields
      validationActions: [Deny]
      paramRef: {name: p1, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: namespace-param}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [namespace-param]
      paramKind: {apiVersion: v1, kind: Namespace}
      validations:
        - expression: 'false'
          messageExpression: "string(params.metadata.labels['kubernetes.io/metadata.name'])"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: namespace-param}
    spec:
      policyName: namespace-param
      validationActions: [Deny]
      paramRef: {name: kube-system, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: role-param}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [role-param]
      paramKind: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole}
      validations: [{expression: 'false', messageExpression: string(params.metadata.name)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: role-param}
    spec:
      policyName: role-param
      validationActions: [Deny]
      paramRef: {name: cluster-admin, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: namespace-fields}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [namespace-fields]
      validations:
        - expression: 'false'
          messageExpression: "dyn(namespaceObject).map(k, string(k)).sort().join(',') + ' ' + dyn(namespaceObject.metadata).map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: namespace-fields}
    spec: {policyName: namespace-fields, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: request-fields}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [request-fields]
      validations:
        - expression: 'false'
          messageExpression: "dyn(request).map(k, string(k)).sort().join(',') + ' ' + dyn(request.userInfo).map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: request-fields}
    spec: {policyName: request-fields, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: narrowed}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [narrowed]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: narrowed}
    spec:
      policyName: narrowed
      validationActions: [Deny]
      matchResources:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [DELETE], resources: [configmaps]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: excluded}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [excluded]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: excluded}
    spec:
      policyName: excluded
      validationActions: [Deny]
      matchResources:
        excludeResourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [configmaps]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: variable-authorizer}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [variable-authorizer]
      variables: [{name: a, expression: "authorizer.path('/healthz').check('get').allowed()"}]
      validations: [{expression: 'false', messageExpression: string(variables.a)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: variable-authorizer}
    spec: {policyName: variable-authorizer, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: long-message}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [long-message]
      validations:
        - expression: 'false'
          message: short
          messageExpression: "lists.range(700).map(i, 'abcdefgh').join('')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: long-message}
    spec: {policyName: long-message, validationActions: [Deny]}
cluster:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: p1, labels: {use: it}}
    data: {k: v}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: p2, labels: {use: it}}}
cases:
  - name: two bindings warn twice
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: twice}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'twice' with binding 'twice': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'twice' with binding 'twice-1': failed expression: false"
  - name: the same warning for two params
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: same-warning}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'same-warning' with binding 'same-warning': failed expression: false"
  - name: Warn and Audit together
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: warn-audit}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'warn-audit' with binding 'warn-audit': failed expression: false"
      auditAnnotations:
        validation.policy.admission.k8s.io/validation_failure: '[{"message":"failed expression: false","policy":"warn-audit","binding":"warn-audit","expressionIndex":1,"validationActions":["Warn","Audit"]}]'
  - name: an annotation from two params
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: two-values}}
    expect: {allowed: true, warnings: [], auditAnnotations: {two-values/k: 'p1, p2'}}
  - name: an annotation from two bindings
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: two-bindings}}
    expect: {allowed: true, warnings: [], auditAnnotations: {two-bindings/k: 'p1, p2'}}
  - name: null and empty annotations
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: no-value}}
    expect: {allowed: true, warnings: []}
  - name: a failing annotation under Ignore
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored-note}}
    expect: {allowed: true, warnings: [], auditAnnotations: {ignored-note/b: kept}}
  - name: annotations beside a denial
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: note-and-deny}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"note-and-deny\" is forbidden: ValidatingAdmissionPolicy 'note-and-deny' with binding 'note-and-deny' denied request: failed expression: false"
      warnings: []
      auditAnnotations: {note-and-deny/a: kept}
  - name: the reason RequestEntityTooLarge
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: too-large}}
    expect:
      allowed: false
      code: 413
      reason: RequestEntityTooLarge
      message: "configmaps \"too-large\" is forbidden: ValidatingAdmissionPolicy 'too-large' with binding 'too-large' denied request: failed expression: false"
      warnings: []
  - name: an error ignores the reason
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: error-reason}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"error-reason\" is forbidden: ValidatingAdmissionPolicy 'error-reason' with binding 'error-reason' denied request: expression 'object.zz == 1' resulted in error: no such key: zz"
      warnings: []
  - name: a warning with odd characters
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: odd}}
    expect: {allowed: true, warnings: []}
  - name: a warning with quotes
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: quotes}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'quotes' with binding 'quotes': café \"quoted\" \\ end"
  - name: a multi-line expression in a warning
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: multi-line}}
    expect: {allowed: true, warnings: []}
  - name: a multi-line error in a warning
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: multi-line-error}}
    expect: {allowed: true, warnings: []}
  - name: a failing condition under Warn
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: condition-warn}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'condition-warn' with binding 'condition-warn': expression 'object.zz == 1' resulted in error: no such key: zz"
  - name: two failing conditions
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: two-conditions}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"two-conditions\" is forbidden: ValidatingAdmissionPolicy 'two-conditions' with binding 'two-conditions' denied request: [expression 'object.yy == 1' resulted in error: no such key: yy, expression 'object.zz == 1' resulted in error: no such key: zz]"
      warnings: []
  - name: a condition reads params and the authorizer
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: condition-params}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"condition-params\" is forbidden: ValidatingAdmissionPolicy 'condition-params' with binding 'condition-params' denied request: failed expression: false"
      warnings: []
  - name: a missing param under Ignore
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: ignored-param}}
    expect: {allowed: true, warnings: []}
  - name: a paramRef with no paramKind
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: stray-ref}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"stray-ref\" is forbidden: ValidatingAdmissionPolicy 'stray-ref' with binding 'stray-ref' denied request: failed expression: false"
      warnings: []
  - name: what a param holds
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: param-fields}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"param-fields\" is forbidden: ValidatingAdmissionPolicy 'param-fields' with binding 'param-fields' denied request: creationTimestamp,labels,name,namespace,resourceVersion,uid apiVersion,data,kind,metadata"
      warnings: []
  - name: a Namespace as a param
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: namespace-param}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"namespace-param\" is forbidden: ValidatingAdmissionPolicy 'namespace-param' with binding 'namespace-param' denied request: kube-system"
      warnings: []
  - name: a default role as a param
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: role-param}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"role-param\" is forbidden: ValidatingAdmissionPolicy 'role-param' with binding 'role-param' denied request: cluster-admin"
      warnings: []
  - name: what namespaceObject holds
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: namespace-fields}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"namespace-fields\" is forbidden: ValidatingAdmissionPolicy 'namespace-fields' with binding 'namespace-fields' denied request: metadata,spec,status creationTimestamp,labels,name,resourceVersion,uid"
      warnings: []
  - name: what request holds
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: request-fields}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"request-fields\" is forbidden: ValidatingAdmissionPolicy 'request-fields' with binding 'request-fields' denied request: dryRun,kind,name,namespace,object,oldObject,operation,options,requestKind,requestResource,resource,uid,userInfo groups,username"
      warnings: []
  - name: a binding narrows by its own rules
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: narrowed}}
    expect: {allowed: true, warnings: []}
  - name: a binding excludes
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: excluded}}
    expect: {allowed: true, warnings: []}
  - name: a variable reads the authorizer
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: variable-authorizer}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"variable-authorizer\" is forbidden: ValidatingAdmissionPolicy 'variable-authorizer' with binding 'variable-authorizer' denied request: failed expression: false"
      warnings: []
  - name: a message that is too long
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: long-message}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"long-message\" is forbidden: ValidatingAdmissionPolicy 'long-message' with binding 'long-message' denied request: short"
      warnings: []
