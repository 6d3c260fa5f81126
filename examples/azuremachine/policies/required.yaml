# What the webhook demands of every write.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: azuremachine-required
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [infrastructure.cluster.x-k8s.io]
        apiVersions: [v1beta1]
        resources: [azuremachines]
        operations: [CREATE, UPDATE]
  validations:
    # D2
    - expression: "has(object.metadata.labels) && 'cluster.x-k8s.io/cluster-name' in object.metadata.labels"
      message: "metadata.labels: cluster.x-k8s.io/cluster-name must name the machine's Cluster"
    # The CRD lets spec be left out, and then the other policies do not match.
    - expression: has(object.spec)
      message: "spec: is required"
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: azuremachine-required
spec:
  policyName: azuremachine-required
  validationActions: [Deny]
