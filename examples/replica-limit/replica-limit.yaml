# Caps the size of Deployments. Production refuses what is over its limit; staging only warns.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: replica-limit
spec:
  failurePolicy: Fail
  paramKind: {apiVersion: v1, kind: ConfigMap}
  matchConstraints:
    resourceRules:
      - apiGroups: [apps]
        apiVersions: [v1]
        operations: [CREATE, UPDATE]
        # Without the subresource, `kubectl scale` would get around the limit.
        resources: [deployments, deployments/scale]
  variables:
    - name: limit
      expression: int(params.data.maxReplicas)
    - name: replicas
      expression: object.spec.?replicas.orValue(0)
  validations:
    - expression: variables.replicas <= variables.limit
      messageExpression: "'at most ' + string(variables.limit) + ' replicas are allowed here'"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: replica-limit-production
spec:
  policyName: replica-limit
  validationActions: [Deny]
  paramRef: {name: replica-limit, namespace: policies, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchLabels: {tier: production}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: replica-limit-staging
spec:
  policyName: replica-limit
  validationActions: [Warn]
  paramRef: {name: replica-limit, namespace: policies, parameterNotFoundAction: Deny}
  matchResources:
    namespaceSelector:
      matchLabels: {tier: staging}
