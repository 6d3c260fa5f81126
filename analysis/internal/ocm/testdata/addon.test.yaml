# Which rules of an AddOnTemplate reach the work.
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: addon.open-cluster-management.io/v1alpha1
  kind: AddOnTemplate
  spec:
    agentSpec:
      manifestConfigs:
        - resourceIdentifier: {group: apps, resource: daemonsets, namespace: ns, name: agent}
          conditionRules: [{condition: Exact, type: CEL}]
        - resourceIdentifier: {group: apps, resource: daemonsets, namespace: ns, name: agent*}
          conditionRules: [{condition: Wild, type: CEL}]
        - resourceIdentifier: {group: apps, resource: statefulsets, namespace: ns, name: db}
          conditionRules: [{condition: Exact, type: CEL}]
        - resourceIdentifier: {resource: configmaps, namespace: ns, name: twice}
          updateStrategy: {type: CreateOnly}
        - resourceIdentifier: {resource: configmaps, namespace: ns, name: twice}
          conditionRules: [{condition: Second, type: CEL}]
        - resourceIdentifier: {group: batch, resource: jobs, namespace: ns, name: "init-{{CLUSTER_NAME}}"}
          conditionRules: [{condition: Literal, type: CEL}]
        - resourceIdentifier: {group: batch, resource: jobs, namespace: ns, name: "*"}
          conditionRules: [{condition: Wild, type: CEL}]
cases:
  - name: an entry that equals the manager's own is lost, and shadows nothing
    object: {apiVersion: apps/v1, kind: DaemonSet, metadata: {name: agent, namespace: ns}}
    expect: {Exact: null, Wild: true}
  - name: the manager has no entry for a StatefulSet
    object: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: ns}}
    expect: {Exact: true}
  - name: an entry that equals an earlier one is lost
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: twice, namespace: ns}}
    expect: {Second: null}
  - name: an identifier is not filled in
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: "init-{{CLUSTER_NAME}}", namespace: ns}}
    expect: {Literal: null, Wild: true}
  - name: a pre-delete hook gets no rules
    object:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: cleanup, namespace: ns, annotations: {addon.open-cluster-management.io/addon-pre-delete: ""}}
    expect: {Wild: null}
