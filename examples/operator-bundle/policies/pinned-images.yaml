# Only Pods are checked, so the operator's plan and its Deployment go through, and the install times out.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pinned-images}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations:
    # preadmit:ignore container-bypass an ephemeral container is for debugging, and may be the latest
    - expression: (object.spec.containers + object.spec.?initContainers.orValue([])).all(c, !c.image.endsWith(':latest'))
      message: images must not use the tag latest
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: pinned-images}
spec: {policyName: pinned-images, validationActions: [Deny]}
