# Each case installs into ops this CSV, with a merge patch of its `spec`, and the CRD widgets.example.com, which serves v1.
# `policy` is for a resource, and either `requires` an expression or applies a JSON `patch`. `fails` has the step's kind and OLM's reason.
# Each of `sends` is part of some request, with null for an absent field. An install that succeeds gets no warning.
csv:
  apiVersion: operators.coreos.com/v1alpha1
  kind: ClusterServiceVersion
  metadata: {name: demo.v1.0.0, annotations: {support: us}}
  spec:
    installModes: [&all {type: AllNamespaces, supported: true}]
    install:
      strategy: deployment
      spec:
        deployments:
          - &op {name: op, spec: {template: {spec: &pod {containers: [&manager {name: manager, image: "m:1"}]}}}}
parts:
  - &own {type: OwnNamespace, supported: true}
  - &single {type: SingleNamespace, supported: true}
  - &multi {type: MultiNamespace, supported: true}
  - &group {apiVersion: operators.coreos.com/v1, kind: OperatorGroup, metadata: {name: og, namespace: ops}}
  - &subscription {apiVersion: operators.coreos.com/v1alpha1, kind: Subscription, metadata: {name: s}}
  - &widget {name: widgets.example.com, kind: Widget, version: v1}
  - &hook {type: ValidatingAdmissionWebhook, generateName: v.example.com, deploymentName: op, sideEffects: None, admissionReviewVersions: [v1]}
  - &serving {webhookdefinitions: [*hook]}
  - &conversion {<<: *hook, type: ConversionWebhook, conversionCRDs: [widgets.example.com]}
  - &converting {customresourcedefinitions: {owned: [*widget]}, webhookdefinitions: [*conversion]}
  - &nodes {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
  - &pods {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}}]}
  - &affine {install: {spec: {deployments: [{name: op, spec: {template: {spec: {<<: *pod, affinity: {nodeAffinity: *nodes, podAffinity: *pods}}}}}]}}}
cases:
  - name: the CSV goes through its Go type
    spec: {stray: 1, version: v1.2, links: [{name: a, stray: 1}], <<: *serving}
    sends:
      - kind: ClusterServiceVersion
        spec:
          {stray: null, version: 1.2.0, links: [{name: a, stray: null}], provider: {}, cleanup: {enabled: false},
           apiservicedefinitions: {}, customresourcedefinitions: {}, webhookdefinitions: [{containerPort: 443}]}
  - name: its update is refused
    spec: {}
    policy: {for: clusterserviceversions, requires: "oldObject == null || object.metadata.annotations == oldObject.metadata.annotations"}
    fails: ClusterServiceVersion stalled
  - name: or undone
    spec: {}
    policy: {for: clusterserviceversions, patch: "op: 'add', path: '/metadata/annotations', value: {'a': 'b'}"}
    fails: ClusterServiceVersion stalled
    says: The policy p removes or changes the annotation olm.operatorGroup

  - {name: a mode twice, spec: {installModes: [*all, {<<: *all, supported: false}]}, fails: ClusterServiceVersion InvalidInstallModes, at: "spec.installModes[1]"}
  - {name: no mode, spec: {installModes: null}, fails: &unsupported ClusterServiceVersion UnsupportedOperatorGroup, says: supports no install mode}
  - {name: with no group one is made to fit, spec: {installModes: [*own]}, sends: [{spec: {template: {metadata: {annotations: {olm.targetNamespaces: ops}}}}}]}
  - {name: also for another namespace, spec: {installModes: [*single]}}
  - {name: all namespaces, spec: {installModes: [*own]}, cluster: [*group], fails: *unsupported, says: needs the install mode AllNamespaces, kinds: ClusterServiceVersion CustomResourceDefinition}
  - {name: its own, spec: {installModes: [*all, *single]}, cluster: [{<<: *group, spec: {targetNamespaces: [ops]}}], fails: *unsupported, says: mode OwnNamespace}
  - {name: one other, spec: {installModes: [*own]}, cluster: [{<<: *group, spec: {targetNamespaces: [a, a]}}], fails: *unsupported, says: mode SingleNamespace}
  - {name: several, spec: {installModes: [*multi]}, cluster: [{<<: *group, spec: {targetNamespaces: [a, b]}}]}
  - {name: several with its own, spec: {installModes: [*multi]}, cluster: [{<<: *group, spec: {targetNamespaces: [a, ops]}}], fails: *unsupported, says: mode OwnNamespace}
  - name: a selector
    spec: {}
    cluster: [&selecting {<<: *group, spec: {selector: &team {matchLabels: {team: a}}}}, {apiVersion: v1, kind: Namespace, metadata: {name: a, labels: {team: a}}}]
    fails: *unsupported
    says: targets a,
  - {name: one that matches nothing known, spec: *serving, cluster: [*selecting], notes: [matches no Namespace], sends: [{webhooks: [{namespaceSelector: *team}]}]}
  - {name: two groups, spec: {}, cluster: [*group, {<<: *group, metadata: {name: other, namespace: ops}}], fails: ClusterServiceVersion TooManyOperatorGroups}

  - {name: any patch release will do, spec: {minKubeVersion: v1.33.4}, kubernetes: "1.33"}
  - {name: the oldest target decides, spec: {minKubeVersion: 1.33.0}, kubernetes: 1.32-1.37, fails: &unmet ClusterServiceVersion RequirementsNotMet, at: spec.minKubeVersion}
  - {name: a version needs three numbers, spec: {minKubeVersion: "1.25"}, fails: *unmet, says: cannot parse}
  - {name: an owned CRD is missing, spec: {customresourcedefinitions: {owned: [{<<: *widget, name: gadgets.example.com}]}}, fails: *unmet, says: neither in the bundle}
  - {name: a version is not served, spec: {customresourcedefinitions: {required: [{<<: *widget, version: v2}]}}, fails: *unmet, says: does not serve}
  - {name: only the last entry of a CRD counts, spec: {customresourcedefinitions: {owned: [{<<: *widget, version: v0}, *widget]}}}
  - {name: an API service with no Deployment, spec: {apiservicedefinitions: {owned: [{group: a.io, version: v1, deploymentName: x}]}}, fails: *unmet, says: the CSV lacks}
  - {name: a native API that is gone, spec: {nativeAPIs: [{group: batch, version: v1beta1, kind: CronJob}]}, fails: *unmet, says: use batch/v1}
  - name: what others provide must be there
    spec: &needy
      customresourcedefinitions: {required: [*widget, {<<: *widget, name: gadgets.example.com}]}
      apiservicedefinitions: {required: [{group: a.io, version: v1}]}
      nativeAPIs: [{group: "", version: v1, kind: Pod}, {group: example.com, version: v1, kind: Widget}, {group: a.io, version: v1, kind: Route}]
    fails: *unmet
    says: "does not have: the CRD gadgets.example.com, the APIService v1.a.io, the API a.io/v1 Route. If the cluster has that"
    at: spec.customresourcedefinitions.required[1]
  - name: OLM's own APIs are
    spec:
      customresourcedefinitions: {required: [{name: subscriptions.operators.coreos.com, kind: Subscription, version: v1alpha1}]}
      apiservicedefinitions: {required: [{group: packages.operators.coreos.com, version: v1}]}
      nativeAPIs: [{group: operators.coreos.com, version: v1, kind: OperatorGroup}]
  - name: a native API that is too new
    spec: &claims {nativeAPIs: [{group: resource.k8s.io, version: v1, kind: ResourceClaim}]}
    kubernetes: 1.33-1.37
    fails: *unmet
    says: needs Kubernetes 1.34
  - {name: and one that is not, spec: *claims, kubernetes: 1.34-1.37}
  - name: what others provide is given
    spec: {<<: *needy, customresourcedefinitions: {}}
    cluster: [{apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.io}, spec: {group: a.io, version: v1}}]

  - {name: a generateName twice, spec: {webhookdefinitions: [*hook, {<<: *hook, type: MutatingAdmissionWebhook}]}, fails: &invalid ClusterServiceVersion InvalidWebhookDescription}
  - {name: a rule for all groups, spec: {webhookdefinitions: [{<<: *hook, rules: [{apiGroups: ["*"]}]}]}, fails: *invalid, at: "spec.webhookdefinitions[0].rules[0]"}
  - {name: one for OLM's, spec: {webhookdefinitions: [{<<: *hook, rules: [{apiGroups: [a, operators.coreos.com]}]}]}, fails: *invalid}
  - {name: one for webhooks, spec: {webhookdefinitions: [{<<: *hook, rules: [{apiGroups: &admission [admissionregistration.k8s.io], resources: ["*"]}]}]}, fails: *invalid}
  - {name: by their kind, spec: {webhookdefinitions: [{<<: *hook, rules: [{apiGroups: *admission, resources: [MutatingWebhookConfiguration]}]}]}, fails: *invalid}
  - {name: but not by their resource, spec: {webhookdefinitions: [{<<: *hook, rules: [{apiGroups: *admission, resources: [mutatingwebhookconfigurations]}]}]}}

  - name: what a webhook adds
    spec: {installModes: [*own], webhookdefinitions: [{<<: *hook, matchConditions: [{name: a, expression: "true"}]}]}
    cluster: [{<<: *group, metadata: {name: og, namespace: ops, uid: u}, spec: {targetNamespaces: [ops]}}]
    policy: {for: "*", requires: "!(request.kind.kind in ['Secret', 'Pod']) || object.metadata.annotations.olmcahash.size() == 64"}
    sends:
      - {kind: RoleBinding, metadata: {namespace: kube-system, ownerReferences: null, labels: {olm.managed: "true", olm.owner: null}}}
      - {kind: ClusterRoleBinding, metadata: {labels: {olm.owner: demo.v1.0.0}}}
      - {kind: Deployment, spec: {template: {spec: {serviceAccountName: default}}}}
      - {webhooks: [{matchConditions: null, namespaceSelector: {matchLabels: {olm.operatorgroup.uid/u: ""}}}]}
  - name: a mount of the certificate's name stays
    spec:
      <<: *serving
      install: {spec: {deployments: [{name: op, spec: {template: {spec: {containers: [{<<: *manager, volumeMounts: [&mount {name: webhook-cert, mountPath: /c}]}]}}}}]}}
    sends: [{kind: Pod, spec: {containers: [{volumeMounts: [*mount, {name: apiservice-cert}]}]}}]
  - name: configurations follow the first Deployment
    spec: {webhookdefinitions: [{<<: *hook, deploymentName: b}], install: {spec: {deployments: [*op, {<<: *op, name: b}]}}}
    kinds: >-
      ClusterServiceVersion CustomResourceDefinition Service Secret Role RoleBinding ClusterRoleBinding RoleBinding
      Deployment ValidatingWebhookConfiguration Deployment ReplicaSet Pod ReplicaSet Pod
  - {name: a forbidden Service is retried, spec: *serving, policy: {for: services, requires: "false"}, fails: &badService Service InstallComponentFailed}
  - {name: a forbidden configuration is not, spec: *serving, policy: {for: validatingwebhookconfigurations, requires: "false"}, fails: ValidatingWebhookConfiguration InstallComponentFailedNoRetry}
  - {name: a dot in the name, spec: {webhookdefinitions: [{<<: *hook, deploymentName: a.b}], install: {spec: {deployments: [{<<: *op, name: a.b}]}}}, fails: *badService, says: dots}
  - {name: a port with two targets, spec: {webhookdefinitions: [*hook, {<<: *hook, generateName: w.example.com, targetPort: 9443}]}, fails: *badService, says: port 443 twice}
  - {name: a webhook with no Deployment, spec: {webhookdefinitions: [{<<: *hook, deploymentName: x}]}, fails: ValidatingAdmissionWebhook NeedsReinstall}
  - name: a variable twice
    spec: {install: {spec: {deployments: [{name: op, spec: {template: {spec: {containers: [{<<: *manager, env: [{name: A}, {name: A}]}]}}}}]}}}
    fails: Deployment InstallComponentFailed

  - {name: a conversion updates its CRD, spec: *converting, sends: [{spec: {conversion: {webhook: {clientConfig: {service: {name: op-service, path: /, port: 443}}}}}}]}
  - {name: which may be refused, spec: *converting, policy: {for: customresourcedefinitions, operations: [UPDATE], requires: "false"}, fails: CustomResourceDefinition InstallComponentFailedNoRetry}
  - {name: it needs one mode, spec: {<<: *converting, installModes: [*all, *own]}, fails: &badConversion ConversionWebhook InstallComponentFailed, at: spec.installModes}
  - {name: and a CRD, spec: {webhookdefinitions: [{<<: *conversion, conversionCRDs: []}]}, fails: *badConversion, says: needs conversionCRDs}
  - {name: that is owned, spec: {webhookdefinitions: [*conversion]}, fails: *badConversion, says: does not own}

  - {name: an added label does no harm, spec: {}, policy: {for: deployments, patch: "op: 'add', path: '/metadata/labels/a', value: 'b'"}}
  - {name: an owner label is changed, spec: {}, policy: {for: deployments, patch: "op: 'add', path: '/metadata/labels/olm.owner', value: 'b'"}, fails: Deployment install timeout, says: missing deployment}
  - {name: the hash is removed, spec: {}, policy: {for: deployments, patch: "op: 'remove', path: '/metadata/labels/olm.deployment-spec-hash'"}, fails: Deployment DeploymentUpdated}
  - {name: an annotation is changed, spec: {}, policy: &reword {for: deployments, patch: "op: 'add', path: '/spec/template/metadata/annotations/support', value: 'b'"}, fails: Deployment AnnotationsMissing, says: The policy p}
  - {name: on create alone, spec: {}, policy: {<<: *reword, operations: [CREATE]}, kinds: ClusterServiceVersion CustomResourceDefinition Deployment ReplicaSet Pod Deployment}
  - {name: the Secret is lost, spec: *serving, policy: {for: secrets, patch: &wipe "op: 'remove', path: '/metadata/labels'"}, fails: Secret NeedsReinstall}
  - {name: the configuration is lost, spec: *serving, policy: {for: validatingwebhookconfigurations, patch: *wipe}, fails: ValidatingWebhookConfiguration NeedsReinstall}

  - {name: an empty affinity removes all, spec: *affine, cluster: [{<<: *subscription, spec: {name: demo, config: {affinity: {}}}}], sends: [&noAffinity {kind: Pod, spec: {affinity: null}}]}
  - {name: so does an empty podAntiAffinity, spec: *affine, cluster: [{<<: *subscription, spec: {name: demo, config: {affinity: {podAntiAffinity: {}}}}}], sends: [*noAffinity]}
  - name: another empty part removes that part
    spec: *affine
    cluster: [{<<: *subscription, spec: {name: demo, config: {affinity: {nodeAffinity: {}, podAntiAffinity: *pods}}}}]
    sends: [{kind: Pod, spec: {affinity: {nodeAffinity: null, podAffinity: *pods, podAntiAffinity: *pods}}}]
