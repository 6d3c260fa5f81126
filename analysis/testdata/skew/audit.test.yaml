apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: p}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      validations:
        - {expression: "object.metadata.name == 'a'", message: one}
        - {expression: "object.metadata.name == 'b'", message: two}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: b}
    spec: {policyName: p, validationActions: [Audit]}
defaults:
  object: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
cases:
  - name: two failures
    expect: audit
  - name: 1.37 two failures in the annotation
    expect:
      auditAnnotations:
        validation.policy.admission.k8s.io/validation_failure: >-
          [{"message":"one","policy":"p","binding":"b","expressionIndex":0,"validationActions":["Audit"]},{"message":"two","policy":"p","binding":"b","expressionIndex":1,"validationActions":["Audit"]}]
