apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1beta1
    kind: ValidatingAdmissionPolicy
    metadata: {name: quota}
    spec:
      paramKind: {apiVersion: example.com/v1, kind: Limit}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [configmaps]}]
      variables: [{name: keys, expression: "size(object.?data.orValue({}))"}]
      validations:
        - {expression: variables.keys <= params.keys, messageExpression: "'over ' + string(params.metadata.name)"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: owners}
    spec:
      failurePolicy: Ignore
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [secrets]}]
      matchConditions: [{name: protected, expression: "oldObject.metadata.labels.protected == 'yes'"}]
      validations:
        - expression: authorizer.group('example.com').resource('vaults').namespace(request.namespace).check('open').allowed()
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: a-pull-policy}
    spec:
      reinvocationPolicy: IfNeeded
      matchConstraints: &pods
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: >-
              Object{spec: Object.spec{containers: object.spec.containers.map(c, Object.spec.containers{name: c.name, imagePullPolicy: 'Never'})}}
  - apiVersion: admissionregistration.k8s.io/v1alpha1
    kind: MutatingAdmissionPolicy
    metadata: {name: b-sidecar}
    spec:
      reinvocationPolicy: Never
      matchConstraints: *pods
      mutations:
        - patchType: JSONPatch
          jsonPatch:
            expression: "[JSONPatch{op: 'add', path: '/spec/containers/-', value: Object.spec.containers{name: 'proxy', image: 'proxy:1'}}]"
cluster:
  - {apiVersion: example.com/v1, kind: Limit, metadata: {name: tight, namespace: shop, labels: {live: "yes"}}, keys: 1}
  - {apiVersion: example.com/v1, kind: Limit, metadata: {name: strict, namespace: shop, labels: {live: "yes"}}, keys: 0}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: vaults, labels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}
    rules: [{apiGroups: [example.com], resources: [vaults], verbs: [open]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: leads, namespace: shop}
    roleRef: {kind: ClusterRole, name: admin}
    subjects: [{kind: User, name: lead}]
defaults:
  namespace: shop
cases:
  - name: the params of a case, of a kind with no CRD
    object: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: "", b: ""}}
    params: {apiVersion: example.com/v1, kind: Limit, metadata: {name: roomy, namespace: shop}, keys: 2}
    expect: {outcome: allow, by: {policy: quota, binding: quota}}

  - name: selected params come in the order of their names
    object: *map
    cluster:
      - &selecting
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: live}
        spec: {policyName: quota, validationActions: [Deny], paramRef: {selector: {matchLabels: {live: "yes"}}, parameterNotFoundAction: Allow}}
    expect: {outcome: deny, message: over strict}

  - name: and from the request's namespace
    object: *map
    namespace: elsewhere
    cluster: [*selecting]
    expect: skip

  - name: a missing param refuses whatever the actions
    object: *map
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: named}
        spec: {policyName: quota, validationActions: [Warn], paramRef: {name: absent, parameterNotFoundAction: Deny}}
    expect: {outcome: error, allowed: false, by: {policy: quota, binding: named}, message: no params found}

  - name: a role is aggregated through view and edit into admin
    oldObject: &secret {apiVersion: v1, kind: Secret, metadata: {name: s, labels: {protected: "yes"}}}
    user: {username: lead}
    expect: allow

  - name: others lack it
    oldObject: *secret
    expect: deny

  - name: an ignored failure of a match condition is no skip
    oldObject: {from: *secret, patch: {metadata: {labels: null}}}
    expect: {outcome: error, allowed: true, by: {policy: owners}}

  - name: reinvocation reaches what a later policy added
    object: &pod {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: "app:1"}]}}
    expect:
      changed: [/spec/containers]
      idempotent: false
      object:
        from: *pod
        patch: {spec: {containers: [{name: app, image: "app:1", imagePullPolicy: Never}, {name: proxy, image: "proxy:1", imagePullPolicy: Never}]}}

  - name: the stored object of an update can be a param
    oldObject: &limit {apiVersion: example.com/v1, kind: Limit, metadata: {name: own, namespace: shop}, keys: 1}
    object: {from: *limit, patch: {keys: 2}}
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: no-raise}
        spec:
          paramKind: {apiVersion: example.com/v1, kind: Limit}
          matchConstraints:
            resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [UPDATE], resources: [limits]}]
          validations: [{expression: object.keys <= params.keys}]
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: own}
        spec: {policyName: no-raise, validationActions: [Deny], paramRef: {name: own, parameterNotFoundAction: Allow}}
    expect: deny

  - name: with no CRD, an apply configuration replaces a list whole
    object: {apiVersion: example.com/v1, kind: Team, metadata: {name: t}, members: [{name: a}], size: 1}
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: MutatingAdmissionPolicy
        metadata: {name: members}
        spec:
          reinvocationPolicy: Never
          matchConstraints:
            resourceRules: [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [teams]}]
          mutations:
            - {patchType: ApplyConfiguration, applyConfiguration: {expression: "Object{members: [Object.members{name: 'b'}]}"}}
    expect: {outcome: skip, contains: {members: [{name: b}], size: 1}}
