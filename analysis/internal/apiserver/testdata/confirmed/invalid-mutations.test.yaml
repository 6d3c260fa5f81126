# With no `server`, only the faults that a mutation causes count.
apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - name: both mutations are sound
    object: &pod
      apiVersion: v1
      kind: Pod
      metadata: {name: web, annotations: {sidecar: proxy, team: shop}}
      spec: {containers: [{name: app, image: app}]}
    expect: allow
  - name: the first is blamed
    object: {from: *pod, patch: {metadata: {annotations: {sidecar: ""}}}}
    expect: {outcome: error, by: {policy: a-sidecar}, code: 422, message: 'Pod "web" is invalid: spec.containers[0].image: Required value'}
  - name: the second is blamed
    object: {from: *pod, patch: {metadata: {annotations: {team: the shop}}}}
    expect: {outcome: error, by: {policy: b-team}, message: 'metadata.labels: Invalid value: "the shop"'}
  - name: an old fault at the same place does not hide a new one
    object: {from: *pod, patch: {metadata: {annotations: {sidecar: ""}}, spec: {containers: [{name: app}]}}}
    expect: {outcome: error, by: {policy: a-sidecar}, message: 'is invalid: spec.containers[0].image: Required value'}
  - name: nor does another bad label
    object: {from: *pod, patch: {metadata: {labels: {a: b c}, annotations: {team: the shop}}}}
    expect: {outcome: error, by: {policy: b-team}, message: 'is invalid: metadata.labels: Invalid value: "the shop"'}
---
apiVersion: preadmit/v1
kind: AdmissionTest
server: full
cases:
  - name: a fault of the object's own makes a denial
    object: &pod
      apiVersion: v1
      kind: Pod
      metadata: {name: web, annotations: {team: the shop}}
      spec: {containers: [{name: app}]}
    expect: {outcome: deny, message: ["the shop", "image: Required value"]}
  - name: a mutation drops the token's volume
    object: {from: *pod, patch: {metadata: {annotations: {team: null, volumes: ""}}, spec: {containers: [{name: app, image: app}]}}}
    expect: {outcome: error, by: {policy: c-volumes}, message: 'Not found: "kube-api-access-'}
  - name: and a sidecar's second token does not mend that
    object: {from: *pod, patch: {metadata: {annotations: {team: null, volumes: "", sidecar: proxy}}, spec: {containers: [{name: app, image: app}]}}}
    expect: {outcome: error, by: {policy: c-volumes}, message: 'spec.containers[1].volumeMounts[0].name: Not found'}
  - name: the expected object need not spell what plugins add
    object: {from: *pod, patch: {metadata: {annotations: {team: shop}}, spec: {containers: [{name: app, image: app}]}}}
    expect:
      object: {from: *pod, patch: {metadata: {labels: {team: shop}, annotations: {team: shop}}, spec: {containers: [{name: app, image: app}]}}}
      changed: [/metadata/labels]
      idempotent: true
  - name: what plugins do is no mutation
    object: {from: *pod, patch: {metadata: {annotations: null}, spec: {containers: [{name: app, image: app}]}}}
    expect: {outcome: skip, unchanged: true, idempotent: true}
