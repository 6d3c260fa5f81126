apiVersion: preadmit/v1
kind: ConditionTest
cases:
  - name: a new job is neither complete nor ready
    object: fixtures/job.yaml
    expect: {Complete: false, Ready: false}

  - name: a failed job is complete, but not ready
    object: {from: fixtures/job.yaml, patch: {status: {conditions: [{type: Failed, status: "True"}]}}}
    expect:
      Complete: {status: "True", reason: ConditionRuleEvaluated, message: Job is finished}
      Ready: {status: "False", message: not migrated}

  - name: a new deployment is not ready, and that is no error
    object: {from: fixtures/web.yaml, patch: [{op: replace, path: /status, value: {}}]}
    expect:
      Ready: {status: "False", message: 0 of 2 replicas}
      Complete: null

  - name: a deployment is not ready until its controller has seen the change
    object: {from: fixtures/web.yaml, patch: {metadata: {generation: 2}}}
    expect: {Ready: false}

  - name: the work waits for the job
    objects: [fixtures/job.yaml, fixtures/web.yaml]
    expect:
      Ready: {status: "False", message: Aggregated from 2 manifest conditions}

  - name: the work is ready when both are
    objects:
      - {from: fixtures/job.yaml, patch: {status: {conditions: [{type: Complete, status: "True"}]}}}
      - fixtures/web.yaml
    expect: {Ready: true, Complete: true}
