# The agent's own Available, and a rule that replaces it.
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  spec:
    workload:
      manifests:
        - &plain {apiVersion: example.com/v1, kind: Widget, metadata: {name: plain}}
        - &down {apiVersion: example.com/v1, kind: Widget, metadata: {name: ruled-1}, up: false}
        - &up {apiVersion: example.com/v1, kind: Widget, metadata: {name: ruled-2}, up: true}
        - &odd {apiVersion: example.com/v1, kind: Widget, metadata: {name: odd}}
    manifestConfigs:
      - resourceIdentifier: {group: example.com, resource: widgets, name: ruled-*}
        conditionRules: [{condition: Available, type: CEL, celExpressions: [object.up]}]
      - resourceIdentifier: {group: example.com, resource: widgets, name: odd}
        conditionRules: [{condition: Available, type: CEL, celExpressions: ["'a'.find('(') == ''"]}]
cases:
  - name: a manifest with no rule is available
    object: *plain
    expect: {Available: {status: "True", reason: ResourceAvailable, message: Resource is available}}
  - name: a rule replaces that
    object: *down
    expect: {Available: {status: "False", reason: ConditionRuleEvaluated, message: Manifest is not Available}}
  - name: a work with no rule that runs is available
    objects: [*plain]
    expect: {Available: {status: "True", reason: ResourcesAvailable, message: All resources are available}}
  - name: and so is one whose rules hold
    objects: [*plain, *up]
    expect: {Available: {status: "True", reason: ResourcesAvailable}}
  - name: false wins, and every manifest is counted
    objects: [*plain, *down, *up, *odd]
    expect: {Available: {status: "False", reason: ResourcesNotAvailable, message: 1 of 4 resources are not available}}
  - name: also those that the case leaves out
    objects: [*down]
    expect: {Available: {status: "False", message: 1 of 4}}
  - name: unknown comes next
    objects: [*plain, *up, *odd]
    expect: {Available: {status: Unknown, reason: ResourcesStatusUnknown, message: 1 of 4 resources have unknown status}}
