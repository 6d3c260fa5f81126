# Params of custom and built-in kinds, as the server holds them.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: limits.example.com}
    spec:
      group: example.com
      scope: Namespaced
      names: {kind: Limit, plural: limits}
      versions:
        - name: v1
          served: true
          storage: true
          schema:
            openAPIV3Schema:
              type: object
              properties:
                spec:
                  type: object
                  properties:
                    max: {type: integer, default: 1}
                    ratio: {type: number}
                    tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                    at: {type: string, format: date-time}
                status: {type: object, properties: {"n": {type: integer}}}
          subresources: {status: {}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: kept}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [kept]
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      validations:
        - expression: 'false'
          messageExpression: "'%d %d %s'.format([params.status.n, params.metadata.generation, params.kind])"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: kept}
    spec:
      policyName: kept
      validationActions: [Deny]
      paramRef: {name: one, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: pruned}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [pruned]
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      validations:
        - expression: 'false'
          messageExpression: "params.spec.map(k, string(k)).sort().join(',') + ' ' + string(type(params.spec.at) == string) + ' ' + string(type(params.spec.ratio) == int)"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: pruned}
    spec:
      policyName: pruned
      validationActions: [Deny]
      paramRef: {name: one, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: elsewhere}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [elsewhere]
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      validations: [{expression: 'false', messageExpression: string(params.metadata.name)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: elsewhere}
    spec:
      policyName: elsewhere
      validationActions: [Deny]
      paramRef: {namespace: other, selector: {}, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: nothing}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [nothing]
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      validations: [{expression: 'true'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: nothing}
    spec:
      policyName: nothing
      validationActions: [Deny]
      paramRef: {selector: {matchLabels: {x: z}}, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: secret}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [secret]
      paramKind: {apiVersion: v1, kind: Secret}
      validations: [{expression: 'false', messageExpression: string(params.data.k)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: secret}
    spec:
      policyName: secret
      validationActions: [Deny]
      paramRef: {name: s, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: deployment}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [configmaps]
            resourceNames: [deployment]
      paramKind: {apiVersion: apps/v1, kind: Deployment}
      validations:
        - expression: 'false'
          messageExpression: string(params.spec.replicas) + string(params.metadata.generation)
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: deployment}
    spec:
      policyName: deployment
      validationActions: [Deny]
      paramRef: {name: d, parameterNotFoundAction: Deny}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: mutated}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [mutated]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{data: {'max': string(params.spec.max)}}"}
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: mutated}
    spec: {policyName: mutated, paramRef: {name: one, parameterNotFoundAction: Deny}}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: no-ref}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CREATE, UPDATE]
            resources: [configmaps]
            resourceNames: [no-ref]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{data: {'null': string(params == null)}}"}
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: no-ref}
    spec: {policyName: no-ref}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: own-param}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE, DELETE], resources: [limits]}
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      validations: [{expression: 'false', messageExpression: string(params.spec.max)}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: own-param}
    spec:
      policyName: own-param
      validationActions: [Deny]
      paramRef: {name: self, parameterNotFoundAction: Deny}
cluster:
  - apiVersion: example.com/v1
    kind: Limit
    metadata: {name: one}
    spec: {stray: 1, ratio: 2.0, at: '2024-01-01T00:00:00Z'}
    status: {"n": 3}
  - apiVersion: example.com/v1
    kind: Limit
    metadata: {name: two, namespace: other}
    spec: {}
  - {apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hi}}
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: d}
    spec:
      selector: {matchLabels: {a: b}}
      template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
cases:
  - name: a param keeps its status and generation
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"kept\" is forbidden: ValidatingAdmissionPolicy 'kept' with binding 'kept' denied request: 3 1 Limit"
      warnings: []
  - name: a param is pruned and has no formats
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: pruned}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"pruned\" is forbidden: ValidatingAdmissionPolicy 'pruned' with binding 'pruned' denied request: at,max,ratio true true"
      warnings: []
  - name: a selector in another namespace
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: elsewhere}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"elsewhere\" is forbidden: ValidatingAdmissionPolicy 'elsewhere' with binding 'elsewhere' denied request: two"
      warnings: []
  - name: a selector that finds nothing
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: nothing}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"nothing\" is forbidden: ValidatingAdmissionPolicy 'nothing' with binding 'nothing' denied request: failed to configure binding: no params found for policy binding with `Deny` parameterNotFoundAction"
      warnings: []
  - name: a Secret as a param
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: secret}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"secret\" is forbidden: ValidatingAdmissionPolicy 'secret' with binding 'secret' denied request: aGk="
      warnings: []
  - name: a Deployment as a param is defaulted
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: deployment}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "configmaps \"deployment\" is forbidden: ValidatingAdmissionPolicy 'deployment' with binding 'deployment' denied request: 11"
      warnings: []
  - name: a mutation reads a custom param
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: mutated}}
    expect: {allowed: true, warnings: [], contains: {data: {max: '1'}}}
  - name: a mutation with no paramRef
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: no-ref}}
    expect: {allowed: true, warnings: [], contains: {data: {'null': 'true'}}}
  - name: the stored object is its own param
    oldObject: {apiVersion: example.com/v1, kind: Limit, metadata: {name: self}, spec: {max: 4}}
    object: {apiVersion: example.com/v1, kind: Limit, metadata: {name: self}, spec: {max: 9}}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "limits.example.com \"self\" is forbidden: ValidatingAdmissionPolicy 'own-param' with binding 'own-param' denied request: 4"
      warnings: []
