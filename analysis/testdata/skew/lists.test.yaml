# A server accepts this from 1.35.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: sorted}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      variables: [{name: names, expression: "object.metadata.?finalizers.orValue([])"}]
      validations:
        - expression: lists.range(size(variables.names) - 1).all(i, variables.names[i] < variables.names[i + 1])
cases:
  - name: 1.37 a negative range
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
    expect: error
  - name: an empty range
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: c, finalizers: [example.com/a]}}
    expect: allow
