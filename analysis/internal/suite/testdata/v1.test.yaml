# Uses every field of preadmit/v1. It must pass in every later release: add to it, and never change what is here.
apiVersion: preadmit/v1
kind: AdmissionTest
metadata:
  name: every-field
  annotations: {config.kubernetes.io/local-config: "true"}
policies:
  - policy.yaml
  - {chart: chart, values: {enabled: true}}
  - {kustomize: overlay}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: stamp}
    spec:
      reinvocationPolicy: Never
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: "Object{metadata: Object.metadata{labels: {'team': params.data.team}}}"}
cluster:
  - namespaces
  - {apiVersion: v1, kind: Namespace, metadata: {name: lab}}
defaults:
  namespace: shop
  params: {apiVersion: v1, kind: ConfigMap, metadata: {name: stamp}, data: {team: shop}}
cases:
  - name: the request, as a policy sees it
    operation: UPDATE
    oldObject: {from: objects.yaml, kind: Deployment, name: web}
    object: {from: objects.yaml, name: web, patch: [{op: copy, from: /spec/replicas, path: /spec/minReadySeconds}]}
    user: {username: dev, uid: "7", groups: [team], extra: {scope: [a]}}
    dryRun: true
    expect:
      outcome: deny
      by: {policy: echo, binding: echo}
      allowed: false
      code: 422
      reason: Invalid
      message: [UPDATE shop/web, "dev 7 team a", dryRun=true]
      auditAnnotations: {echo/tier: gold}
  - name: a subresource, and a cluster of its own
    subresource: scale
    parent: {from: objects.yaml, kind: Deployment}
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web}, spec: {replicas: 3}}
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: echo}
        spec: {policyName: echo, validationActions: [Warn]}
    expect: {outcome: warn, warnings: [UPDATE shop/web]}
  - name: the resulting object
    object: &robot {from: objects.yaml, kind: ServiceAccount}
    expect:
      contains: {metadata: {labels: {team: shop}}}
      absent: [/secrets]
      object: {from: *robot, patch: {automountServiceAccountToken: false, metadata: {labels: {team: shop}}}}
      ignore: [/automountServiceAccountToken]
      changed: [/metadata/labels/team]
      unchanged: false
      idempotent: true
  - name: a JSON patch, and an outcome alone
    oldObject: {from: *robot, patch: [{op: add, path: /secrets, value: []}]}
    expect: skip
  - name: every false rule
    object: {from: objects.yaml, kind: Deployment}
    expect: {outcome: deny, violations: [CREATE shop/web]}
