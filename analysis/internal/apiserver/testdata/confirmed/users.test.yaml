# Who a user is, and what the default and aggregated roles allow.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [configmaps]}
      auditAnnotations:
        - {key: groups, valueExpression: "request.userInfo.groups.join(',')"}
        - {key: own, valueExpression: "string(authorizer.requestResource.check('create').allowed())"}
        - key: view
          valueExpression: "string(authorizer.group('apps').resource('deployments').namespace('default').check('list').allowed())"
        - key: widgets
          valueExpression: "string(authorizer.group('example.com').resource('widgets').namespace('default').check('get').allowed())"
        - key: log
          valueExpression: "string(authorizer.group('').resource('pods').subresource('log').namespace('default').check('get').allowed())"
        - {key: api, valueExpression: "string(authorizer.path('/apis').check('get').allowed())"}
        - key: selected
          valueExpression: "string(authorizer.group('').resource('pods').namespace('default').labelSelector('a=b').check('list').allowed())"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: reason}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: [secrets]}
      variables:
        - {name: d, expression: "authorizer.group('').resource('pods').namespace('default').check('get')"}
      validations:
        - expression: 'false'
          messageExpression: "'[' + variables.d.reason() + '] ' + string(variables.d.errored())"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: reason}
    spec: {policyName: reason, validationActions: [Deny]}
cluster:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: vera}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
    subjects: [{kind: User, name: vera}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: ada}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: admin}
    subjects: [{kind: User, name: ada}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: lost}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: absent}
    subjects: [{kind: User, name: lost}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: widgets, labels: {rbac.authorization.k8s.io/aggregate-to-view: 'true'}}
    rules: [{apiGroups: [example.com], resources: [widgets], verbs: [get]}]
cases:
  - name: nobody special
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:authenticated'}
  - name: a viewer
    user: {username: vera}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:authenticated'}
  - name: an admin
    user: {username: ada}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:authenticated'}
  - name: a service account
    user: {username: 'system:serviceaccount:ci:robot'}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:serviceaccounts,system:serviceaccounts:ci,system:authenticated'}
  - name: a service account with groups
    user: {username: 'system:serviceaccount:ci:robot', groups: [x]}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'x,system:authenticated'}
  - name: a controller
    user: {username: 'system:serviceaccount:kube-system:deployment-controller'}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:serviceaccounts,system:serviceaccounts:kube-system,system:authenticated'}
  - name: already authenticated
    user: {username: u, groups: ['system:authenticated', x]}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"a\" is forbidden: ValidatingAdmissionPolicy 'seen' with binding 'seen' denied request: expression 'string(authorizer.requestResource.check('create').allowed())' resulted in error: no such attribute(s): authorizer.requestResource"
      warnings: []
      auditAnnotations: {seen/groups: 'system:authenticated,x'}
  - name: the reason for a refusal
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "secrets \"s\" is forbidden: ValidatingAdmissionPolicy 'reason' with binding 'reason' denied request: failed expression: false"
      warnings: []
  - name: the reason with a missing role
    user: {username: lost}
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "secrets \"s\" is forbidden: ValidatingAdmissionPolicy 'reason' with binding 'reason' denied request: failed expression: false"
      warnings: []
  - name: the reason for a viewer
    user: {username: vera}
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "secrets \"s\" is forbidden: ValidatingAdmissionPolicy 'reason' with binding 'reason' denied request: failed expression: false"
      warnings: []
  - name: the reason for a master
    user: {username: m, groups: ['system:masters']}
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "secrets \"s\" is forbidden: ValidatingAdmissionPolicy 'reason' with binding 'reason' denied request: failed expression: false"
      warnings: []
