apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: quota
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [apps], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [deployments]}
  matchConditions:
    - name: not-admin
      expression: request.userInfo.username != 'admin'
  validations:
    - expression: size(object.spec.template.spec.containers) <= 2
    - expression: object.spec.replicas * 3 <= 500
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: quota
spec:
  policyName: quota
  validationActions: [Deny]
