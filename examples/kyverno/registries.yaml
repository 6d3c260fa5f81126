# Images must come from a registry that a ConfigMap lists. Autogen applies this to Deployments and other controllers too.
apiVersion: policies.kyverno.io/v1
kind: ValidatingPolicy
metadata:
  name: registries
spec:
  validationActions: [Deny]
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods]
  variables:
    - name: allowed
      expression: resource.Get('v1', 'configmaps', 'platform', 'registries').data.allowed.split(',')
    - name: strangers
      expression: >-
        (object.spec.containers + object.spec.?initContainers.orValue([]))
          .map(c, c.image)
          .filter(name, !(image(name).registry() in variables.allowed) && !(name in exceptions.allowedImages))
  validations:
    - expression: size(variables.strangers) == 0
      messageExpression: "'images must come from ' + variables.allowed.join(' or ') + ': ' + variables.strangers.join(', ')"
---
apiVersion: policies.kyverno.io/v1
kind: PolicyException
metadata:
  name: debugging
  namespace: platform
spec:
  policyRefs:
    - {kind: ValidatingPolicy, name: registries}
  matchConditions:
    - name: in-sandbox
      expression: request.namespace == 'sandbox'
  images: ["busybox:1.37"]
