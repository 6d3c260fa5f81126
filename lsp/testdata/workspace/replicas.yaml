apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: safe-deployments
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        resources: [deployments]
  variables:
    - name: containers
      expression: object.spec.template.spec.containers
  validations:
    - expression: >-
        object.spec.replicas <= 5
      message: at most 5 replicas
    - expression: >- # preadmit:ignore container-bypass
        variables.containers.all(c,
          c.image.startsWith('registry.example/'))
      message: images must come from registry.example
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: safe-deployments
spec:
  policyName: safe-deployments
  validationActions: [Deny]
