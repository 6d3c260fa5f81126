apiVersion: preadmit/v1
kind: AdmissionTest
cluster:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: on-call, namespace: payments}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
    subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: on-call}]
defaults:
  namespace: payments
  user: {username: developer}
cases:
  - name: a developer cannot open a shell
    subresource: exec
    parent: &pod
      apiVersion: v1
      kind: Pod
      metadata: {name: till}
      spec:
        containers: [{name: app, image: "registry.example.com/till:3.2"}]
    object: &shell {apiVersion: v1, kind: PodExecOptions, container: app, command: [sh], stdout: true}
    expect: {outcome: deny, code: 403, message: needs the right to read its Secrets}

  - name: whoever is on call can
    user: &on-call {username: responder, groups: [on-call]}
    subresource: exec
    parent: *pod
    object: *shell
    expect: allow

  - name: but only where the role is bound
    user: *on-call
    namespace: billing
    subresource: exec
    parent: *pod
    object: *shell
    expect: deny

  - name: a developer cannot add a debug container
    subresource: ephemeralcontainers
    oldObject: *pod
    object: &debugged
      from: *pod
      patch: {spec: {ephemeralContainers: [{name: debugger, image: "registry.example.com/toolbox:1.0"}]}}
    expect: deny

  - name: whoever is on call can add one
    user: *on-call
    subresource: ephemeralcontainers
    oldObject: *pod
    object: *debugged
    expect: {outcome: allow, contains: {spec: {ephemeralContainers: [{name: debugger}]}}}

  - name: creating a Pod is not debugging
    object: *pod
    expect: skip
