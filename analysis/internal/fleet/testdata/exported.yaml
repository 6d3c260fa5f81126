# Each case has a desired object, a merge patch that makes the live one of it (null: it is absent), and comparePatches. `others` are in
# the bundle and live, `strangers` only live. Every live object gets Fleet's label. A case with a `patch` is modified.
objects:
  - &web
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web, namespace: ns}
    spec: {replicas: 1, template: {spec: {containers: [&app {name: app, image: "a:1"}]}}}
  - &cfg {apiVersion: v1, kind: ConfigMap, metadata: {name: cfg, namespace: ns}}
  - &widget {apiVersion: example.com/v1, kind: Widget, metadata: {name: w, namespace: ns}, spec: {l: [{name: a}]}}
  - &hpa
    apiVersion: autoscaling/v2
    kind: HorizontalPodAutoscaler
    metadata: {name: web, namespace: ns}
    spec: {minReplicas: 2, maxReplicas: 5, scaleTargetRef: &target {apiVersion: apps/v1, kind: Deployment, name: web}}
  - &mirrored {spec: {template: {spec: {containers: [{name: app, image: "m/a:1"}]}}}}
  - &defaults {imagePullPolicy: IfNotPresent, terminationMessagePath: /dev/termination-log, terminationMessagePolicy: File}
  - &restored {spec: {template: {spec: {containers: [{<<: [*app, *defaults]}]}}}}
  - &ignoreCfg {apiVersion: v1, kind: ConfigMap, namespace: ns, name: cfg, operations: [{op: ignore}]}
  - &unlabelled {metadata: {labels: null}}
  - &crd {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ws.example.com},
      spec: {group: example.com, scope: Cluster, names: {kind: W, plural: ws},
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}
  - &identity {apiVersion: apps/v1, kind: Deployment, namespace: ns, name: web}
  - &removeImage {op: remove, path: &image /spec/template/spec/containers/0/image}
cases:
  - {name: 1 a new label, desired: *cfg, live: {metadata: {labels: {t: x}}}}
  - name: 2 a changed label
    desired: {<<: *cfg, metadata: {name: cfg, namespace: ns, labels: {t: a}}}
    live: {metadata: {labels: {t: b}}}
    patch: {metadata: {labels: {t: a}}}
    pointers: [/metadata/labels/t]
  - {name: 3 a sidecar before, desired: *web, live: {spec: {template: {spec: {containers: [{name: s, image: s}, *app]}}}}}
  - {name: 3 a sidecar after, desired: *web, live: {spec: {template: {spec: {containers: [*app, {name: s, image: s}]}}}}}
  - name: 4 a toleration appended
    desired: &tolerant {<<: *web, spec: {replicas: 1, template: {spec: {containers: [*app], tolerations: [{key: a}]}}}}
    live: {spec: {template: {spec: {tolerations: [{key: a}, {key: b}]}}}}
    patch: &oneToleration {spec: {template: {spec: {tolerations: [{key: a}]}}}}
    pointers: [/spec/template/spec/tolerations/1]
  - {name: 5 a pointer needs no name, desired: *web, live: *mirrored, entries: [{apiVersion: apps/v1, kind: Deployment, jsonPointers: [*image]}]}
  - name: 6 operations need the namespace
    desired: *web
    live: *mirrored
    entries: [{apiVersion: apps/v1, kind: Deployment, name: web, operations: [*removeImage]}]
    patch: *restored
    pointers: [*image]
  - {name: 7 operations with the full identity, desired: *web, live: *mirrored, entries: [{<<: *identity, operations: [*removeImage]}]}
  - name: 8 an operation on status cancels the others
    desired: *web
    live: {<<: *mirrored, status: {conditions: [{type: Available, status: "True"}]}}
    entries: [{<<: *identity, operations: [{op: remove, path: /status/conditions}, *removeImage]}]
    patch: *restored
    pointers: [*image]
    note: "`remove /status/conditions` fails on the desired object"
  - {name: 9 ignore hides no modification, desired: *web, live: *mirrored, entries: [{<<: *identity, operations: [{op: ignore}]}], patch: *restored, pointers: [*image]}
  - {name: 10 ignore takes an unanchored expression, desired: *cfg, live: null, entries: [{apiVersion: v1, kind: ConfigMap, namespace: ns, name: f, operations: [{op: ignore}]}], older: "missing: up to v0.14"}
  - {name: 10 ignore needs the namespace, desired: *cfg, live: null, entries: [{apiVersion: v1, kind: ConfigMap, name: f, operations: [{op: ignore}]}], state: missing}
  - {name: 11 replicas within the autoscaler's range, desired: *web, live: {spec: {replicas: 4}}, others: [*hpa], older: "modified: up to v0.14"}
  - {name: 11 replicas beyond it, desired: *web, live: {spec: {replicas: 6}}, others: [*hpa], patch: &oneReplica {spec: {replicas: 1}}, pointers: [/spec/replicas]}
  - name: 12 replicas leave the patch, and the image stays
    desired: *web
    live: {spec: {replicas: 3, template: {spec: {containers: [{name: app, image: "z:1"}]}}}}
    others: [{<<: *hpa, spec: {maxReplicas: 5, scaleTargetRef: *target}}]
    patch: *restored
    pointers: [*image]
  - {name: 13 a custom list gains an item, desired: *widget, live: {spec: {l: [{name: a}, {name: b}]}}, patch: {spec: {l: [{name: a}]}}, pointers: [/spec/l/1]}
  - {name: 14 a custom item gains a key, desired: *widget, live: {spec: {l: [{name: a, x: 1}]}}}
  - name: 15 stringData is stored as data
    desired: {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: ns}, stringData: {a: x}}
    live: {stringData: null, data: {a: eA==}}

  - {name: a bad expression drops the entry, desired: *cfg, live: null, entries: [{apiVersion: v1, kind: ConfigMap, namespace: ns, name: "*", operations: [{op: ignore}]}], state: missing}
  - {name: pointers take globs and ignore the version, desired: *web, live: *mirrored, entries: [{apiVersion: "ap*/v9", kind: "*", jsonPointers: [/nowhere, *image]}]}
  - {name: no apiVersion is the core group, desired: *web, live: *mirrored, entries: [{kind: Deployment, jsonPointers: [*image]}], patch: *restored, pointers: [*image]}
  - name: an inserted item widens the suggestion to the list
    desired: *tolerant
    live: {spec: {replicas: 2, template: {spec: {tolerations: [{key: b}, {key: a}]}}}}
    patch: {spec: {replicas: 1, template: {spec: {tolerations: [{key: a}]}}}}
    pointers: [/spec/replicas, /spec/template/spec/tolerations]
  - name: later items are removed first
    desired: *tolerant
    live: {spec: {template: {spec: {tolerations: [{key: a}, {key: b}, {key: c}]}}}}
    patch: *oneToleration
    pointers: [/spec/template/spec/tolerations/2, /spec/template/spec/tolerations/1]
  - name: a key with a slash is escaped
    desired: {<<: *cfg, metadata: {name: cfg, namespace: ns, labels: {a.io/t: a}}}
    live: {metadata: {labels: {a.io/t: null}}}
    patch: {metadata: {labels: {a.io/t: a}}}
    pointers: [/metadata/labels/a.io~1t]
  - name: a built-in zero vanishes
    desired: {<<: *web, spec: {replicas: 1, template: {spec: {containers: [*app], hostNetwork: false, tolerations: []}}}}
    live: {spec: {template: {spec: {hostNetwork: true, tolerations: [{key: a}]}}}}
  - {name: a custom zero counts, desired: {<<: *widget, spec: {b: false}}, live: {spec: {b: true}}, patch: {spec: {b: false}}, pointers: [/spec/b]}
  - {name: a built-in null is overridden, desired: {<<: *web, spec: {replicas: 1, minReadySeconds: null}}, live: {spec: {minReadySeconds: 5}}}
  - {name: a custom null is overridden, desired: {<<: *widget, spec: {b: null}}, live: {spec: {b: true}}}
  - name: a key in an item of a list that is not merged
    desired: *tolerant
    live: {spec: {template: {spec: {tolerations: [{key: a, effect: NoSchedule}]}}}}
    patch: *oneToleration
    pointers: [/spec/template/spec/tolerations/0/effect]
  - name: reordered items
    desired: {<<: *web, spec: {replicas: 1, template: {spec: {containers: [*app, {name: b}]}}}}
    live: {spec: {template: {spec: {containers: [{name: b}, *app]}}}}
    patch: {spec: {template: {spec: {containers: [{<<: [*app, *defaults]}, {name: b, <<: *defaults}]}}}}
    pointers: [/spec/template/spec/containers]
  - name: a rollingUpdate under the desired strategy
    desired: {<<: *web, spec: {replicas: 1, strategy: {type: RollingUpdate}}}
    live: {spec: {strategy: {rollingUpdate: {maxSurge: 1}}}}
    patch: {spec: {strategy: {rollingUpdate: {maxSurge: 25%}}}}
    pointers: [/spec/strategy/rollingUpdate/maxSurge]
  - name: but not the default one
    desired: {<<: *web, spec: {replicas: 1, strategy: {type: RollingUpdate}}}
    live: {spec: {strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}}}
  - name: a built-in quantity is canonical
    desired: {apiVersion: v1, kind: ResourceQuota, metadata: {name: q, namespace: ns}, spec: {hard: {cpu: "0.5"}}}
    live: {spec: {hard: {cpu: 500m}}}
  - {name: a custom quantity is text, desired: {<<: *widget, spec: {cpu: "0.5"}}, live: {spec: {cpu: 500m}}, patch: {spec: {cpu: "0.5"}}, pointers: [/spec/cpu]}
  - name: a Rollout's pod is canonical
    desired: {apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: r, namespace: ns}, spec: {template: {spec: {overhead: {cpu: "0.5"}}}}}
    live: {spec: {template: {spec: {overhead: {cpu: 500m}}}}}
  - name: aggregated rules
    desired: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: r}, aggregationRule: {clusterRoleSelectors: [{matchLabels: {a: b}}]}, rules: []}
    live: {rules: [{verbs: [get], apiGroups: [""], resources: [pods]}]}
  - name: subsets are sorted, with their protocol
    desired: {apiVersion: v1, kind: Endpoints, metadata: {name: e, namespace: ns}, subsets: [{addresses: [{ip: 10.0.0.2}, {ip: 10.0.0.1}], ports: [{port: 80}]}]}
    live: {subsets: [{addresses: [{ip: 10.0.0.1}, {ip: 10.0.0.2}], ports: [{port: 80, protocol: TCP}]}]}
  - name: a placeholder caBundle is still modified
    desired: &webhooks {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: v}, webhooks: [{name: a, clientConfig: {caBundle: Cg==}}]}
    live: &injected {webhooks: [{name: a, clientConfig: {caBundle: eA==}}]}
    patch: {webhooks: [{name: a, clientConfig: {caBundle: Cg==}, <<: &hookDefaults {failurePolicy: Fail, matchPolicy: Equivalent, namespaceSelector: {}, objectSelector: {}, timeoutSeconds: 10}}]}
    pointers: [/webhooks/0/clientConfig/caBundle]
  - {name: an omitted caBundle is clean, desired: {<<: *webhooks, webhooks: [{name: a, clientConfig: {}}]}, live: *injected}
  - name: an unset caBundle leaves the patch
    desired: {<<: *webhooks, webhooks: [{name: a, clientConfig: {url: "https://a"}}]}
    live: {webhooks: [{name: a, clientConfig: {url: "https://b", caBundle: eA==}}]}
    patch: {webhooks: [{name: a, clientConfig: {url: "https://a"}, <<: *hookDefaults}]}
    pointers: [/webhooks/0/clientConfig/url]
  - name: webhooks that differ in that alone empty the patch
    desired: {<<: *webhooks, metadata: {name: v, labels: {t: a}}, webhooks: [{name: a, clientConfig: {url: "https://a"}}]}
    live:
      metadata: {labels: {t: b}, annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"webhooks":[{"name":"a","clientConfig":{"caBundle":"eA=="}}]}'}}
      webhooks: [{name: a, clientConfig: {url: "https://a", caBundle: eA==}}]
    older: "modified: up to v0.14, v0.15.3 to v0.15.5, v0.16.0"
  - name: claim templates are pruned
    desired: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: ns}, spec: {replicas: 1, volumeClaimTemplates: [{metadata: {name: d}}]}}
    live: {spec: {volumeClaimTemplates: [{metadata: {name: d}, spec: {storageClassName: fast}}]}}
  - name: the last applied configuration is the original
    desired: *widget
    live:
      metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"w"},"spec":{"l":[{"name":"a","x":1}]}}'}}
      spec: {l: [{name: a, x: 1}]}
    patch: {spec: {l: [{name: a}]}}
    pointers: [/spec/l/0/x]
  - name: a default inside a list that is not merged
    desired: {apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: p, namespace: ns}, spec: {ingress: [{ports: [{port: 80}]}]}}
    live: {spec: {ingress: [{ports: [{port: 80, protocol: TCP}]}]}}
  - {name: v1 is not apps/v1, desired: *web, live: {spec: {replicas: 4}}, others: [{<<: *hpa, spec: {maxReplicas: 5, scaleTargetRef: {<<: *target, apiVersion: v1}}}], patch: *oneReplica, pointers: [/spec/replicas]}
  - name: the first autoscaler decides, and v2 comes first
    desired: *web
    live: {spec: {replicas: 6}}
    others: [{<<: *hpa, apiVersion: autoscaling/v1, metadata: {name: a, namespace: ns}, spec: {maxReplicas: 9, scaleTargetRef: *target}}, *hpa]
    patch: *oneReplica
    pointers: [/spec/replicas]
  - {name: a malformed autoscaler, desired: *web, live: {spec: {replicas: 4}}, others: [{<<: *hpa, spec: {scaleTargetRef: *target}}], error: 'live.yaml:3:1: malformed HPA ns/web: field ".spec.maxReplicas" not found'}
  - {name: a workload with no replicas, desired: {<<: *web, spec: {replicas: 2}}, live: {spec: {replicas: null}}, error: 'malformed HPA ns/web: field ".spec.replicas" not found'}
  - {name: two slashes fail the diff, desired: *cfg, live: {}, entries: [{apiVersion: a/b/c, kind: X}], error: more than one slash}
  - {name: another version was exported, desired: *hpa, live: {apiVersion: autoscaling/v1}, error: export it as autoscaling/v2}
  - {name: an autoscaler of another bundle, desired: *web, live: {spec: {replicas: 4}}, strangers: [*hpa], patch: *oneReplica, pointers: [/spec/replicas]}

  - {name: no label, desired: *cfg, live: *unlabelled, state: not-owned}
  - {name: ignore hides that too, desired: *cfg, live: *unlabelled, entries: [*ignoreCfg], note: it is not-owned}
  - {name: ignore with no name, desired: *cfg, live: *unlabelled, entries: [{<<: *ignoreCfg, name: ""}], older: "not-owned: up to v0.14"}
  - {name: Fleet's annotation has any value, desired: *web, live: {metadata: {annotations: {objectset.rio.cattle.io/id: x}}, spec: {replicas: 2}}, patch: *oneReplica, pointers: [/spec/replicas]}
  - {name: a CRD is to be kept, desired: *crd, live: {metadata: {annotations: {a: b}}}, patch: {metadata: {annotations: {helm.sh/resource-policy: keep}}}, pointers: [/metadata/annotations/helm.sh~1resource-policy]}
  - {name: unless deleteCRDResources is set, desired: *crd, live: {}, deleteCRDs: true}
  - name: what may be extra gets a note
    desired: *cfg
    live: {}
    strangers: [{<<: *cfg, metadata: {name: old, namespace: ns}}]
    leftOver: [is also on ConfigMap ns/old.]
  - name: but not in another kind or namespace, or if it is not to be pruned
    desired: *cfg
    live: {}
    strangers:
      - {<<: *cfg, kind: Secret}
      - {<<: *cfg, metadata: {name: old, namespace: other}}
      - {<<: *cfg, metadata: {name: old, namespace: ns, labels: {objectset.rio.cattle.io/prune: "false"}}}
    leftOver: []
