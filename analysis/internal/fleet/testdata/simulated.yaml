# Each case has a bundle, its fleet.yaml, mutations of one JSON patch each, and what validating policies require.
# What is expected is about the first object.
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
  - {name: a mutation on create alone, bundle: [*web], mutations: [{<<: *scale, operations: [CREATE]}], <<: *scaledBack, note: correctDrift.enabled would fix it}
  - {name: is rolled back by correctDrift, bundle: [*web], config: {correctDrift: {enabled: true}}, mutations: [{<<: *scale, operations: [CREATE]}], note: rolls it back}
  - {name: a mutation on both is not, bundle: [*web], config: {correctDrift: {enabled: true}}, mutations: [*scale], <<: *scaledBack, note: permanent}
  - {name: a mutation on update alone, bundle: [*web], mutations: [{<<: *scale, operations: [UPDATE]}], <<: *scaledBack, note: from its first update}
  - {name: an entry fixes it, bundle: [*web], config: *entry, mutations: [*scale]}
  - {name: a target's entry counts for that target, bundle: [*web], config: &targets {targetCustomizations: [{name: edge, <<: *entry}]}, target: edge, mutations: [*scale]}
  - {name: and for no other, bundle: [*web], config: *targets, mutations: [*scale], <<: *scaledBack}
  - {name: an unknown target, bundle: [*web], config: *targets, target: core, error: "there are: edge"}
  - {name: the bundle's autoscaler counts, bundle: [*web, *hpa], mutations: [*scale], older: "modified: up to v0.14"}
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
  - {name: an object twice, bundle: [*web, *web], error: "in the bundle twice: remove it here, or at objects.yaml:1"}
  - {name: a Cluster is namespaced, bundle: [{apiVersion: a.io/v1, kind: Cluster, metadata: {name: a}}], namespace: default, note: add its CRD to -p}
  - {name: no object, bundle: [{a: b}], error: no Kubernetes object}

  - {name: keys in any case, bundle: [*web], config: {DefaultNamespace: shop, Diff: {comparepatches: [{apiversion: apps/v1, KIND: Deployment, jsonpointers: [/spec/replicas]}]}}, mutations: [*scale], namespace: shop}
  - {name: a target's empty setting replaces nothing, bundle: [*web], config: {defaultNamespace: shop, targets: [{defaultNamespace: ""}]}, target: target000, namespace: shop}
  - name: a target's correctDrift replaces the whole
    bundle: [*web]
    config: {correctDrift: {enabled: true}, targetCustomizations: [{name: edge, correctDrift: {force: true}}]}
    target: edge
    mutations: [{<<: *scale, operations: [CREATE]}]
    <<: *scaledBack
  - name: a target's entry replaces its twin
    bundle: [*web]
    config: {<<: *entry, targetCustomizations: [{name: edge, diff: {comparePatches: [{apiVersion: apps/v1, kind: Deployment, jsonPointers: [/spec/paused]}]}}]}
    target: edge
    mutations: [*scale]
    <<: *scaledBack
    older: "clean: up to v0.14, v0.15.3 to v0.15.5, v0.15.6"
  - name: and no other
    bundle: [*web]
    config: {<<: *entry, targetCustomizations: [{name: edge, diff: {comparePatches: [&named {apiVersion: apps/v1, kind: Deployment, namespace: default, name: web, jsonPointers: [/spec/paused]}]}}]}
    target: edge
    mutations: [*scale]
  - name: a target's second twin is lost, and so would the fix be
    bundle: [*web]
    config: {targetCustomizations: [{name: edge, diff: {comparePatches: [*named, {<<: *named, jsonPointers: [/spec/replicas]}]}}]}
    target: edge
    mutations: [*scale]
    <<: *scaledBack
    note: add the pointers to that one
    older: "clean: up to v0.14, v0.15.3 to v0.15.5, v0.15.6"

  - {name: annotations always exist, bundle: [*web], mutations: [{name: stamp, patch: "op: 'add', path: '/metadata/annotations/team', value: 'x'"}]}
  - {name: Fleet does not miss its annotation or Helm's, bundle: [*web], mutations: [{name: wipe, patch: "op: 'remove', path: '/metadata/annotations'"}]}
  - name: what Fleet and Helm add
    bundle: [*web]
    config: {defaultNamespace: shop, helm: {releaseName: store}}
    requires:
      - name: marked
        that: >-
          object.metadata.labels['app.kubernetes.io/managed-by'] == 'Helm' && 'objectset.rio.cattle.io/id' in object.metadata.annotations &&
          object.metadata.annotations['meta.helm.sh/release-name'] == 'store' &&
          object.metadata.annotations['meta.helm.sh/release-namespace'] == 'shop'
  - name: Helm overwrites the bundle's own label
    bundle: [{<<: *web, metadata: {name: web, labels: {app.kubernetes.io/managed-by: kustomize}}}]
    patch: {metadata: {labels: {app.kubernetes.io/managed-by: kustomize}}}
    pointers: [/metadata/labels/app.kubernetes.io~1managed-by]
    note: Fleet installs through Helm
  - {name: another value disowns it, bundle: [*web], mutations: [&rehash {name: rehash, patch: "op: 'add', path: '/metadata/labels/objectset.rio.cattle.io~1hash', value: 'x'"}], state: not-owned, policies: [rehash]}
  - {name: also on update alone, bundle: [*web], mutations: [{<<: *rehash, operations: [UPDATE]}], state: not-owned, policies: [rehash], note: from its first update}
  - {name: ignore hides that, bundle: [*web], config: {diff: {comparePatches: [{<<: *named, operations: [{op: ignore}]}]}}, mutations: [*rehash], note: an `ignore` operation hides}

  - {name: namespaceLabels catch the updates, bundle: [*web], config: &gold {namespaceLabels: {tier: gold}}, mutations: [&scaleGold {<<: *scale, namespaceLabels: {tier: gold}}], <<: *scaledBack, note: from its first update}
  - {name: and miss the create, bundle: [*web], config: *gold, mutations: [{<<: *scaleGold, operations: [CREATE]}]}
  - {name: and are for the release's namespace alone, bundle: [{<<: *web, metadata: {name: web, namespace: other}}], config: *gold, mutations: [*scaleGold]}
  - {name: those of any target count, bundle: [*web], config: {targetCustomizations: [*gold]}, mutations: [*scaleGold], <<: *scaledBack}
  - name: they replace the namespace's own
    bundle: [*web]
    config: {namespaceLabels: {team: a}}
    cluster: [&namespace {apiVersion: v1, kind: Namespace, metadata: {name: default, labels: {tier: gold}}}]
    mutations: [{<<: *scaleGold, operations: [UPDATE]}]
  - {name: and so disown the bundle's Namespace, bundle: [*namespace], config: *gold, state: not-owned, note: set them in this manifest}
  - name: Pod Security's are not set
    bundle: [*web]
    config: {namespaceLabels: &enforce {pod-security.kubernetes.io/enforce: baseline}}
    mutations: [{<<: *scale, namespaceLabels: *enforce}]
  - name: namespaceAnnotations
    bundle: [*web]
    config: {namespaceAnnotations: {size: "3"}}
    mutations: [{<<: *scale, operations: [UPDATE], patch: "op: 'replace', path: '/spec/replicas', value: int(namespaceObject.metadata.annotations.size)"}]
    <<: *scaledBack
  - name: a namespace that has them already is not updated
    bundle: [*web]
    config: *gold
    cluster: [*namespace]
    requires: [{name: frozen, resources: [namespaces], that: "false"}]
    count: 1
  - name: the bundle's own policy does not run
    bundle:
      - *web
      - &policy
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: own}
        spec:
          matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], resources: [deployments], operations: [CREATE]}]}
          validations: [{expression: "false"}]
    bundleNotes: ["name their files with -p too: own"]
  - {name: unless the cluster has it, bundle: [*web, *policy], cluster: [*policy], state: denied, policies: [own], bundleNotes: []}
  - name: the namespace's update is refused
    bundle: [*web]
    config: *gold
    requires: [{name: no-gold, resources: [namespaces], that: "!('tier' in object.metadata.labels)"}]
    index: 1
    state: denied
    policies: [no-gold]
