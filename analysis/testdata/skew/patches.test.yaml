# A server accepts this from 1.36.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: aliases}
    spec:
      reinvocationPolicy: Never
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: >-
              object.metadata.name == 'initializers'
              ? [JSONPatch{op: 'add', path: '/spec/hostAliases', value: [Object.spec.hostAliases{ip: '10.0.0.1'}]}]
              : [JSONPatch{op: 'add', path: '/spec/hostAliases', value: [{'ip': '10.0.0.1'}]}]
cases:
  - name: 1.37 a list of initializers
    object: {apiVersion: v1, kind: Pod, metadata: {name: initializers}, spec: &pod {containers: [{name: a, image: a}]}}
    expect: allow
  - name: a list of maps
    object: {apiVersion: v1, kind: Pod, metadata: {name: maps}, spec: *pod}
    expect: allow
