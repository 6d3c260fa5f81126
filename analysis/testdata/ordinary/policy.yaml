apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: small
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [example.com]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [widgets]
  validations:
    - expression: >-
        object.metadata.name != '😀' &&
        !has(object.spec.colur)
    - expression: object.spec.size <= 5
      message: trop grand, désolé
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: small
spec:
  policyName: small
  validationActions: [Deny]
