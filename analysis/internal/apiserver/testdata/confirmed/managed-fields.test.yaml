# managedFields, which the server writes before any policy runs.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
      auditAnnotations: [{key: has, valueExpression: string(has(object.metadata.managedFields))}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: before}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: [secrets]}
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{metadata: Object.metadata{labels: {'has': string(has(object.metadata.managedFields))}}}"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: before}
    spec: {policyName: before}
cases:
  - name: a new object with data
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
    expect: {allowed: true, warnings: [], auditAnnotations: {seen/has: 'true'}}
  - name: a new object with nothing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
    expect: {allowed: true, warnings: [], auditAnnotations: {seen/has: 'false'}}
  - name: a mutation sees them
    object: {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: b}}
    expect: {allowed: true, warnings: [], contains: {metadata: {labels: {has: 'true'}}}}
