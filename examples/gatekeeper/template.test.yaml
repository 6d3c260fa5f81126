apiVersion: preadmit/v1
kind: AdmissionTest
policies: [template.yaml, constraint.yaml]
cases:
  - name: admits five replicas
    object: samples/small.yaml
    expect: allow

  - name: admits the one replica that the server fills in
    object: {from: samples/small.yaml, patch: {spec: {replicas: null}}}
    expect: allow

  - name: refuses six
    object: samples/large.yaml
    expect: {outcome: deny, message: "[small-deployments] may have at most 5 replicas"}

  - name: refuses kubectl scale to none
    operation: UPDATE
    subresource: scale
    parent: samples/small.yaml
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web, namespace: shop}, spec: {replicas: 0}}
    expect: {outcome: deny, message: needs at least 1 replicas}

  - name: leaves kube-system alone
    object: {from: samples/large.yaml, patch: {metadata: {namespace: kube-system}}}
    expect: skip

  - name: only warns under a constraint that says so
    cluster:
      - apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: ReplicaRange
        metadata: {name: small-deployments}
        spec: {enforcementAction: warn, parameters: {max: 3}}
    object: samples/large.yaml
    expect: {outcome: warn, warnings: [at most 3 replicas]}
