# Which rules run on a manifest, and the roll-up to the work.
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  spec:
    manifestConfigs:
      - resourceIdentifier: {group: example.com, resource: widgets, name: "*"}
        conditionRules: []
      - resourceIdentifier: {group: example.com, resource: widgets, name: good-*}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["true"]}
          - {condition: Progressing, type: CEL, celExpressions: ["true"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: bad}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["false"]}
          - {condition: Progressing, type: CEL, celExpressions: ["false"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: odd}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["'a'.find('(') == ''"]}
          - {condition: Progressing, type: CEL, celExpressions: ["'a'.find('(') == ''"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: own}
        conditionRules:
          - {condition: Own, type: CEL, celExpressions: [], message: alone}
          - {condition: Available, type: CEL, celExpressions: []}
      - resourceIdentifier: {resource: namespaces, name: shop}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: []}
      - resourceIdentifier: {group: example.com, resource: gateways, name: "*"}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: []}
cases:
  - name: "an entry with no rules is passed over"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1}}
    expect:
      Ready: true
  - name: "an omitted namespace is not a wildcard"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1, namespace: shop}}
    expect:
      Ready: null
  - name: "a cluster-scoped kind has no namespace"
    object: {apiVersion: v1, kind: Namespace, metadata: {name: shop, namespace: shop}}
    expect:
      Ready: true
  - name: "the group must be equal"
    object: {apiVersion: example.org/v1, kind: Widget, metadata: {name: good-1}}
    expect:
      Ready: null
  - name: "the plural of a kind with no CRD"
    object: {apiVersion: example.com/v1, kind: Gateway, metadata: {name: a}}
    expect:
      Ready: true
  - name: "all true"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-2}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: unmatched}}
    expect:
      Ready: {status: "True", reason: ConditionRulesAggregated, message: "Aggregated from 2 manifest conditions"}
      Progressing: true
  - name: "one false"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: bad}}
    expect:
      Ready: false
      Progressing: true
  - name: "all false"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: bad}}
    expect:
      Ready: {status: "False", reason: ConditionRulesAggregated, message: "Manifest is not Ready"}
      Progressing: false
  - name: "unknown and true"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: odd}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1}}
    expect:
      Ready: {status: "Unknown", reason: ConditionRulesAggregated, message: "from 2"}
      Progressing: {status: "True", reason: ConditionRulesAggregated, message: "from 2"}
  - name: "unknown and false"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: bad}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: odd}}
    expect:
      Ready: {status: "False", reason: ConditionRulesAggregated, message: "from 2"}
      Progressing: {status: "Unknown", reason: ConditionRulesAggregated, message: "from 2"}
  - name: "each type has its own contributors"
    objects:
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: good-1}}
      - {apiVersion: example.com/v1, kind: Widget, metadata: {name: own}}
    expect:
      Own: {status: "True", reason: ConditionRulesAggregated, message: "alone"}
      Available: {status: "True", reason: ResourcesAvailable, message: All resources are available}
