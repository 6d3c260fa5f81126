apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: example}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [$1], apiVersions: [v1], resources: [$2], operations: [$3]}
