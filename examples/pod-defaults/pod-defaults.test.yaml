apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: a plain Pod gets every default, once
    object: fixtures/pod.yaml
    expect:
      outcome: allow
      object: fixtures/pod-mutated.yaml
      idempotent: true

  - name: a Pod keeps its own profile
    object:
      from: fixtures/pod.yaml
      patch: {spec: {securityContext: {seccompProfile: {type: Localhost, localhostProfile: redis.json}}}}
    expect:
      contains: {spec: {securityContext: {seccompProfile: {type: Localhost}}}}

  - name: images from other registries stay
    object:
      from: fixtures/pod.yaml
      patch:
        - {op: replace, path: /spec/containers/0/image, value: "registry.example.com/redis:8.0"}
    expect:
      changed: [/spec/securityContext, /spec/initContainers]

  - name: a Pod that has it all is left alone
    object: fixtures/pod-mutated.yaml
    expect: {outcome: allow, unchanged: true}

  - name: a label opts out
    object: {from: fixtures/pod.yaml, patch: {metadata: {labels: {example.com/defaults: "off"}}}}
    expect: {outcome: skip, absent: [/spec/initContainers]}
