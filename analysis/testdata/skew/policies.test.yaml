# A case whose name starts with a version gets a note on every older target, and on no other. The rest get none.
# Each expression is for the object that has its name.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: texts}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      variables:
        - {name: try, expression: object.metadata.name}
        - {name: text, expression: string(object.data.text)}
        - name: long
          expression: >-
            variables.text.replace('x', 'xxxxxxxxxx').replace('x', 'xxxxxxxxxx').replace('x', 'xxxxxxxxxx')
            .replace('x', 'xxxxxxxxxx').replace('x', 'xxxxxxxxxx')
        - {name: ten, expression: "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9]"}
      validations:
        - expression: variables.try != 'index' || variables.text.indexOf('/') < 0
        - expression: variables.try != 'absorbed' || variables.text.indexOf('/') < 0 || variables.text == ''
        - expression: variables.try != 'offset' || variables.text.lastIndexOf('/', 3) < 0
        - expression: variables.try != 'last' || variables.text.lastIndexOf('/') < 0
        - expression: variables.try != 'empty' || variables.text.indexOf('', 5) == 1
        - expression: variables.try != 'plain' || object.data.text.orValue('') == 'a'
        - expression: variables.try != 'optional' || object.data.?text.orValue('') == 'a'
        - expression: variables.try != 'dot' || [variables.text].all(request, dyn(.request) != 'a')
        - expression: variables.try != 'lower' || variables.ten.all(a, variables.ten.all(b, variables.long.lowerAscii() != ''))
        - expression: variables.try != 'prefix' || variables.ten.all(a, variables.ten.all(b, variables.long.startsWith('x')))
        - expression: variables.try != 'matches' || variables.ten.all(a, variables.ten.all(b, matches(variables.long, '^.')))
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: generations}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [CREATE], resources: [pods, deployments]}]
      validations:
        - expression: object.metadata.name != 'generation' || object.metadata.generation == 1
        - expression: object.metadata.name != 'either' || object.metadata.?generation.orValue(1) == 1
        - expression: object.metadata.name != 'zero' || optional.ofNonZeroValue(object.spec.securityContext).hasValue()
cases:
  - name: 1.32 indexOf on nothing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: index}, data: {text: ""}}
    expect: allow
  - name: indexOf on a text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: index}, data: {text: a}}
    expect: allow
  - name: a failure that another operand absorbs
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: absorbed}, data: {text: ""}}
    expect: allow
  - name: 1.32 an offset past the end
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: offset}, data: {text: abc}}
    expect: allow
  - name: an offset before the end
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: offset}, data: {text: abcd}}
    expect: allow
  - name: 1.34 lastIndexOf on nothing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: last}, data: {text: ""}}
    expect: allow
  - name: 1.37 nothing is looked for past the end
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: empty}, data: {text: a}}
    expect: allow
  - name: 1.37 orValue on a plain value
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: plain}, data: {text: a}}
    expect: error
  - name: orValue on an optional
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: optional}, data: {text: a}}
    expect: allow
  - name: 1.37 a leading dot
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: dot}, data: {text: a}}
    expect: allow
  - name: 1.32 library calls on a long text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: lower}, data: {text: xx}}
    expect: error
  - name: library calls on a short text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: lower}, data: {text: a}}
    expect: allow
  - name: 1.37 startsWith on a long text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: prefix}, data: {text: xx}}
    expect: allow
  - name: 1.37 matches on a long text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: matches}, data: {text: xx}}
    expect: error
  - name: matches on a short text
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: matches}, data: {text: a}}
    expect: allow
  - name: 1.33 the generation of a Pod
    object: {apiVersion: v1, kind: Pod, metadata: {name: generation}, spec: &pod {containers: [{name: a, image: a}]}}
    expect: allow
  - name: the generation of a Pod, with a default
    object: {apiVersion: v1, kind: Pod, metadata: {name: either}, spec: *pod}
    expect: allow
  - name: the generation of a Deployment
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: generation}
      spec: {selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: *pod}}
    expect: allow
  - name: 1.37 an empty object is not zero
    object: {apiVersion: v1, kind: Pod, metadata: {name: zero}, spec: *pod}
    expect: allow
