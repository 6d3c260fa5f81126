# The environment, the ways to fail, messages and the well-known rules.
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  spec:
    manifestConfigs:
      - resourceIdentifier: {group: example.com, resource: widgets, name: lacks}
        conditionRules:
          - {condition: Sets, type: CEL, celExpressions: ["sets.contains([1], [1])"]}
          - {condition: TwoVariables, type: CEL, celExpressions: ["[1].all(i, v, v == 1)"]}
          - {condition: Sort, type: CEL, celExpressions: ["[1].sort() == [1]"]}
          - {condition: Includes, type: CEL, celExpressions: ["[1].includes(1)"]}
          - {condition: Semver, type: CEL, celExpressions: ["isSemver('1', true)"]}
          - {condition: Mixed, type: CEL, celExpressions: ["1 < 2.0"]}
          - {condition: ParseJSON, type: CEL, celExpressions: ["'1'.parseJSON() == 1"]}
          - {condition: Authorizer, type: CEL, celExpressions: ["authorizer != null"]}
          - {condition: Result, type: CEL, celExpressions: ["result"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: has}
        conditionRules:
          - {condition: Lists, type: CEL, celExpressions: ["[1, 2].isSorted() && [1, 2].sum() == 3"]}
          - {condition: Regex, type: CEL, celExpressions: ["'a1'.find('[0-9]') == '1'"]}
          - {condition: URLs, type: CEL, celExpressions: ["isURL('https://example.com')"]}
          - {condition: Quantity, type: CEL, celExpressions: ["quantity('1Ki').asInteger() == 1024"]}
          - {condition: IP, type: CEL, celExpressions: ["cidr('10.0.0.0/8').containsIP(ip('10.0.0.1'))"]}
          - {condition: Format, type: CEL, celExpressions: ["!format.dns1123Label().validate('a').hasValue()"]}
          - {condition: Semver, type: CEL, celExpressions: ["isSemver('1.0.0')"]}
          - {condition: Strings, type: CEL, celExpressions: ["'abc'.reverse() == 'cba'"]}
          - {condition: Optionals, type: CEL, celExpressions: ["object.?status.?phase.orValue('') == ''"]}
          - {condition: Mixed, type: CEL, celExpressions: ["size([1, 'a']) == 2 && dyn(1) < 2.0"]}
          - {condition: Conditions, type: CEL, celExpressions: ["hasConditions({'conditions': [1]})"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: types}
        conditionRules:
          - {condition: Int, type: CEL, celExpressions: ["object.i"]}
          - {condition: Double, type: CEL, celExpressions: ["object.d"]}
          - {condition: Nothing, type: CEL, celExpressions: ["object.nothing"]}
          - {condition: List, type: CEL, celExpressions: ["object.l"]}
          - {condition: Map, type: CEL, celExpressions: ["object.m"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: fails}
        conditionRules:
          - {condition: Compile, type: CEL, celExpressions: ["true", "nope"]}
          - {condition: Plan, type: CEL, celExpressions: ["'a'.find('(') == ''"]}
          - {condition: Pattern, type: CEL, celExpressions: ["'a'.matches('(')"]}
          - {condition: Unreached, type: CEL, celExpressions: ["true || duration('x') > duration('1s')"]}
          - {condition: Argument, type: CEL, celExpressions: ["hasConditions(object.status)"]}
          - {condition: Other, type: Rego}
          - {condition: Ready, type: CEL, celExpressions: ["true"]}
      - resourceIdentifier: {group: example.com, resource: widgets, name: says}
        conditionRules:
          - {condition: Computed, type: CEL, celExpressions: ["false"], messageExpression: "object.kind + ' ' + string(result)", message: unused}
          - {condition: Fails, type: CEL, celExpressions: ["true"], messageExpression: object.nope, message: unused}
          - {condition: Number, type: CEL, celExpressions: ["true"], messageExpression: "1"}
          - {condition: Errs, type: CEL, celExpressions: ["object.nope"], message: unused}
      - resourceIdentifier: {group: batch, resource: jobs, name: job}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions, celExpressions: ["1 +"]}
          - {condition: Ready, type: WellKnownConditions}
      - resourceIdentifier: {resource: pods, name: pod}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions}
      - resourceIdentifier: {resource: pods, name: says}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions, messageExpression: "'done: ' + string(result)"}
cases:
  - name: "what admission has and OCM has not"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: lacks}}
    expect:
      Sets: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      TwoVariables: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Sort: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Includes: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Semver: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Mixed: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      ParseJSON: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Authorizer: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
      Result: {status: "False", reason: ConditionRuleExpressionError, message: "ERROR: <input>:1:"}
  - name: "what OCM has"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: has}}
    expect:
      Lists: true
      Regex: true
      URLs: true
      Quantity: true
      IP: true
      Format: true
      Semver: true
      Strings: true
      Optionals: true
      Mixed: true
      Conditions: true
  - name: "results of other types"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: types}, i: 1, d: 1.5, nothing: null, l: [], m: {}}
    expect:
      Int: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got int64"}
      Double: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got float64"}
      Nothing: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got structpb.NullValue"}
      List: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got []interface {}"}
      Map: {status: "False", reason: ConditionRuleExpressionError, message: "expected bool result, got map[string]interface {}"}
  - name: "each failure is its rule's own"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: fails}}
    expect:
      Compile: {status: "False", reason: ConditionRuleExpressionError, message: "(in container '')\n | nope\n | ^"}
      Plan: {status: "Unknown", reason: ConditionRuleInternalError, message: "error parsing regexp"}
      Pattern: {status: "False", reason: ConditionRuleExpressionError, message: "error parsing regexp"}
      Unreached: true
      Argument: {status: "False", reason: ConditionRuleExpressionError, message: "no such key: status"}
      Other: {status: "Unknown", reason: ConditionRuleInvalid, message: "unrecognized condition rule type Rego"}
      Ready: true
  - name: "messages"
    object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: says}}
    expect:
      Computed: {status: "False", reason: ConditionRuleEvaluated, message: "Widget false"}
      Fails: {status: "True", reason: ConditionRuleEvaluated, message: "no such key: nope"}
      Number: {status: "True", reason: ConditionRuleEvaluated, message: "expected message expression to have a string result, got int64"}
      Errs: {status: "False", reason: ConditionRuleExpressionError, message: "no such key: nope"}
  - name: "a complete Job; its own expressions are ignored"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: job}, status: {conditions: [{type: Complete, status: "True"}]}}
    expect:
      Complete: true
      Ready: null
  - name: "a suspended Job"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: job}, status: {conditions: [{type: Suspended, status: "True"}, {type: Failed, status: "False"}]}}
    expect:
      Complete: false
  - name: "a Job with no status"
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: job}}
    expect:
      Complete: {status: "False", reason: ConditionRuleExpressionError, message: "no such key: status"}
  - name: "a Job of another version"
    object: {apiVersion: batch/v2, kind: Job, metadata: {name: job}, status: {}}
    expect:
      Complete: null
  - name: "a failed Pod"
    object: {apiVersion: v1, kind: Pod, metadata: {name: pod}, status: {phase: Failed}}
    expect:
      Complete: {status: "True", reason: ConditionRuleEvaluated, message: "Pod is in phase Failed"}
  - name: "a Pod with no phase"
    object: {apiVersion: v1, kind: Pod, metadata: {name: pod}, status: {}}
    expect:
      Complete: {status: "False", reason: ConditionRuleExpressionError, message: "no such key: phase"}
  - name: "a message expression replaces the built-in one"
    object: {apiVersion: v1, kind: Pod, metadata: {name: says}, status: {phase: Succeeded}}
    expect:
      Complete: {status: "True", reason: ConditionRuleEvaluated, message: "done: true"}
