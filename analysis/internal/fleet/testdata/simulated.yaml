# Each case has a bundle, its fleet.yaml, and mutations of one JSON patch each. What is expected is about the first object.
objects:
  - &web
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec: {replicas: 1, template: {spec: {containers: [{name: app, image: "a:1"}]}}}
  - &scale {name: scale, patch: "op: 'replace', path: '/spec/replicas', value: 3"}
  - &label {name: label, patch: "op: 'add', path: '/metadata/labels/team', value: 'x'"}
  - &scaledBack {patch: {spec: {replicas: 1}}, pointers: [/spec/replicas], policies: [scale]}
  - &entry {diff: {comparePatches: [{apiVersion: apps/v1, kind: Deployment, jsonPointers: [/spec/replicas]}]}}
  - &hpa
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web}
    spec: {maxReplicas: 5, scaleTargetRef: {kind: Deployment, name: web}}
  - &role {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}}
cases:
  - {name: defaults are no drift, bundle: [*web], namespace: default}
  - {name: only the policy that causes it is named, bundle: [*web], mutations: [*label, *scale], <<: *scaledBack, note: permanent}
  - name: a sidecar is not blamed for an image
    bundle: [*web]
    mutations:
      - {name: a-mirror, operations: [CREATE], patch: "op: 'replace', path: '/spec/template/spec/containers/0/image', value: 'm/a:1'"}
      - {name: b-sidecar, operations: [CREATE], patch: "op: 'add', path: '/spec/template/spec/containers/0', value: {'name': 's', 'image': 's:1'}"}
    patch:
      spec:
        template:
          spec:
            containers:
              - {name: s, image: "s:1", <<: &defaults {imagePullPolicy: IfNotPresent, resources: {}, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}}
              - {name: app, image: "a:1", <<: *defaults}
    pointers: [/spec/template/spec/containers]
    policies: [a-mirror]
  - {name: a policy on Pods never makes a Deployment drift, bundle: [*web], mutations: [{name: p, resources: [pods], patch: "op: 'replace', path: '/spec/containers/0/image', value: 'z'"}]}
  - {name: a mutation on create alone, bundle: [*web], mutations: [{<<: *scale, operations: [CREATE]}], <<: *scaledBack, note: correctDrift.enabled would cure it}
  - {name: is rolled back by correctDrift, bundle: [*web], config: {correctDrift: {enabled: true}}, mutations: [{<<: *scale, operations: [CREATE]}], note: rolls it back}
  - {name: a mutation on both is not, bundle: [*web], config: {correctDrift: {enabled: true}}, mutations: [*scale], <<: *scaledBack, note: permanent}
  - {name: a mutation on update alone, bundle: [*web], mutations: [{<<: *scale, operations: [UPDATE]}], <<: *scaledBack, note: from its first update}
  - {name: an entry cures it, bundle: [*web], config: *entry, mutations: [*scale]}
  - {name: a target's entry counts for that target, bundle: [*web], config: &targets {targetCustomizations: [{name: edge, <<: *entry}]}, target: edge, mutations: [*scale]}
  - {name: and for no other, bundle: [*web], config: *targets, mutations: [*scale], <<: *scaledBack}
  - {name: an unknown target, bundle: [*web], config: *targets, target: core, error: "there are: edge"}
  - {name: the bundle's autoscaler counts, bundle: [*web, *hpa], mutations: [*scale]}
  - {name: a malformed autoscaler, bundle: [*web, {<<: *hpa, spec: {maxReplicas: 5}}], error: 'objects.yaml:3:1: malformed HPA default/web: field ".spec.scaleTargetRef" not found'}
  - {name: replacing the labels disowns it, bundle: [*web], mutations: [{name: wipe, patch: "op: 'add', path: '/metadata/labels', value: {'a': 'b'}"}], state: not-owned, policies: [wipe]}
  - name: a denial, and who asks
    bundle: [*web]
    config: {serviceAccount: deployer}
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: no-deployer}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]}
          validations: [{expression: "request.userInfo.username != 'system:serviceaccount:cattle-fleet-system:deployer'"}]
    state: denied
    policies: [no-deployer]
  - name: fleet-default asks if it exists
    bundle: [*web]
    cluster: [{apiVersion: v1, kind: ServiceAccount, metadata: {name: fleet-default, namespace: cattle-fleet-system}}]
    mutations: [{name: scale, patch: "op: 'replace', path: '/spec/replicas', value: request.userInfo.username.endsWith(':fleet-default') ? 3 : 1"}]
    <<: *scaledBack
  - {name: defaultNamespace fills in, bundle: [*web], config: {defaultNamespace: shop}, namespace: shop}
  - {name: but not for a cluster-scoped kind, bundle: [*role], config: {defaultNamespace: shop}, namespace: ""}
  - {name: namespace forces, bundle: [{<<: *web, metadata: {name: web, namespace: x}}], config: {namespace: shop}, namespace: shop}
  - {name: and forbids cluster-scoped objects, bundle: [*role], config: {namespace: shop}, error: "objects.yaml:1:1: ClusterRole r is cluster-scoped"}
  - {name: a chart needs rendering, bundle: [*web], config: {helm: {chart: web}}, error: "--rendered"}
  - {name: a broken fleet.yaml, bundle: [*web], config: {diff: {comparePatches: x}}, error: "fleet.yaml:1:27: diff.comparePatches must be a list"}
  - {name: an unknown field, bundle: [{<<: *web, spec: {replica: 1}}], error: "spec.replica"}
  - {name: an object twice, bundle: [*web, *web], error: in the bundle twice}
  - {name: no object, bundle: [{a: b}], error: no Kubernetes object}
