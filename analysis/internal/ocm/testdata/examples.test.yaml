# The reference examples. 13 and 14 need a budget and a long list, and are in evaluate_test.go.
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  spec:
    manifestConfigs:
      - resourceIdentifier: {group: example.com, resource: widgets, name: ready}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["object.status.readyReplicas == 1"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: short}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["false", "1 +"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: none}
        conditionRules:
          - {condition: Ready, type: CEL, message: ok}
      - resourceIdentifier: {group: example.com, resource: widgets, name: missing}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["object.missing"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: text}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["object.kind"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: badcel}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["true"], messageExpression: badcel, message: ok}
      - resourceIdentifier: {group: example.com, resource: widgets, name: empty}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["false"], messageExpression: '""', message: waiting}
      - resourceIdentifier: {group: example.com, resource: widgets, name: has}
        conditionRules:
          - {condition: Ready, type: CEL, celExpressions: ["hasConditions(object.x)"]}
      - resourceIdentifier: {group: batch, resource: jobs, name: job}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions}
      - resourceIdentifier: {resource: pods, name: pod}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions, message: x}
      - resourceIdentifier: {group: apps, resource: deployments, name: web}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions}
      - resourceIdentifier: {group: batch, resource: jobs, namespace: "*", name: pi-*}
        conditionRules:
          - {condition: A, type: CEL, celExpressions: []}
      - resourceIdentifier: {group: batch, resource: jobs, namespace: default, name: pi-1}
        conditionRules:
          - {condition: B, type: CEL, celExpressions: []}
cases:
  - name: "1: a true rule"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: ready}, status: {readyReplicas: 1}}
    expect:
      Ready: {status: "True", reason: ConditionRuleEvaluated, message: "Manifest is Ready"}
  - name: "2: what follows a false expression is not compiled"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: short}}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "Manifest is not Ready"}
  - name: "3: no expressions"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: none}}
    expect:
      Ready: {status: "True", reason: ConditionRuleEvaluated, message: "ok"}
  - name: "4: a missing key"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: missing}}
    expect:
      Ready: {status: "False", reason: ConditionRuleExpressionError, message: "no such key: missing"}
  - name: "5: not a bool"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: text}}
    expect:
      Ready: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got string"}
  - name: "6: a message that does not compile"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: badcel}}
    expect:
      Ready: {status: "True", reason: ConditionRuleEvaluated, message: "ERROR: <input>:1:1: undeclared reference to 'badcel' (in container '')"}
  - name: "7: an empty message falls back"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: empty}}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "waiting"}
  - name: "8: hasConditions of {}"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: has}, x: {}}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "Manifest is not Ready"}
  - name: "8: hasConditions of s"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: has}, x: s}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "Manifest is not Ready"}
  - name: "8: hasConditions of {conditions: []}"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: has}, x: {conditions: []}}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "Manifest is not Ready"}
  - name: "8: hasConditions of {conditions: null}"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: has}, x: {conditions: null}}
    expect:
      Ready: {status: "False", reason: ConditionRuleEvaluated, message: "Manifest is not Ready"}
  - name: "9: a failed Job"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: job}, status: {conditions: [{type: Failed, status: "True"}]}}
    expect:
      Complete: {status: "True", reason: ConditionRuleEvaluated, message: "Job is finished"}
  - name: "10: a new Job"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: job}, status: {}}
    expect:
      Complete: {status: "False", reason: ConditionRuleEvaluated, message: "Job is not finished"}
  - name: "11: a running Pod"
    object: {apiVersion: v1, kind: Pod, metadata: {name: pod}, status: {phase: Running}}
    expect:
      Complete: {status: "False", reason: ConditionRuleEvaluated, message: "Pod is in phase Running"}
  - name: "12: a Deployment has no well-known rule"
    object: {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}
    expect:
      Complete: null
  - name: "15: the first entry wins"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: pi-1, namespace: default}}
    expect:
      A: true
      B: null
