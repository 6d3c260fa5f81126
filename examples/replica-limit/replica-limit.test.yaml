apiVersion: preadmit/v1
kind: AdmissionTest
cluster:
  - params.yaml
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tier: production}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: shop-staging, labels: {tier: staging}}}
defaults:
  namespace: shop
cases:
  - name: five replicas are fine
    object: {from: fixtures/web.yaml, patch: {spec: {replicas: 5}}}
    expect: allow

  - name: six replicas are too many
    object: &six {from: fixtures/web.yaml, patch: {spec: {replicas: 6}}}
    expect: {outcome: deny, message: at most 5 replicas}

  - name: an update cannot go over the limit
    oldObject: fixtures/web.yaml
    object: *six
    expect: deny

  - name: nor can kubectl scale
    subresource: scale
    parent: fixtures/web.yaml
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web}, spec: {replicas: 6}}
    expect: deny

  - name: staging only warns
    namespace: shop-staging
    object: *six
    expect:
      outcome: warn
      by: {policy: replica-limit, binding: replica-limit-staging}
      warnings: [at most 5 replicas]

  - name: other namespaces have no limit
    namespace: sandbox
    object: *six
    expect: skip

  - name: the limit comes from the ConfigMap
    cluster:
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: replica-limit, namespace: policies}
        data: {maxReplicas: "10"}
    object: *six
    expect: allow
