apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: echo}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*/*"]}]
      auditAnnotations:
        - key: request
          valueExpression: >-
            [request.operation, request.resource.resource, request.?subResource.orValue('-'), request.kind.kind,
             request.?namespace.orValue('-'), request.name].join(' ')
        - key: seen
          valueExpression: >-
            request.kind.kind == 'Scale' ? '%d to %d, %s, labels %s'.format([oldObject.spec.replicas, object.spec.replicas, object.status.selector, has(object.metadata.labels)]) :
            request.kind.kind == 'TokenRequest' ? '%s for %d'.format([object.metadata.name, object.spec.expirationSeconds]) :
            request.kind.kind == 'Eviction' ? string(object.apiVersion) :
            request.kind.kind == 'Binding' ? string(object.target.name) :
            request.kind.kind == 'CertificateSigningRequest' ? string(object.spec.username) :
            request.kind.kind == 'PodExecOptions' ? object.?command.orValue([]).join(' ') :
            request.operation == 'DELETE' ? 'grace %d, pinned %s'.format([request.options.?gracePeriodSeconds.orValue(-1), has(request.options.preconditions)]) : ''
cases:
  - name: validation sees the Scale of the changed parent, not the one sent
    subresource: scale
    parent:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec:
        replicas: 2
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "app:1"}]}}
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: web, labels: {dropped: "yes"}}, spec: {replicas: 4}}
    expect:
      auditAnnotations: {echo/request: UPDATE deployments scale Scale default web, echo/seen: "2 to 4, app=web, labels false"}
      contains: {spec: {replicas: 4}}

  - name: a status update keeps the spec and the class of service
    subresource: status
    oldObject: &pod
      apiVersion: v1
      kind: Pod
      metadata: {name: web, namespace: shop}
      spec: {nodeName: n1, containers: [{name: app, image: "app:1"}]}
    object: {from: *pod, patch: {spec: {containers: [{name: app, image: "app:2"}]}, status: {phase: Running}}}
    expect:
      contains: {spec: {containers: [{image: "app:1"}]}, status: {phase: Running, qosClass: BestEffort}}

  - name: a resize changes resources alone
    subresource: resize
    oldObject: &limited {from: *pod, patch: {spec: {containers: [{name: app, image: "app:1", resources: {limits: {cpu: 1}}}]}}}
    object: {from: *pod, patch: {spec: {containers: [{name: app, image: "app:2", resources: {limits: {cpu: 2}}}]}}}
    expect:
      contains: {metadata: {generation: 2}, spec: {containers: [{image: "app:1", resources: {limits: {cpu: "2"}}}]}}

  - name: an Eviction of the old version is shown as the new
    subresource: eviction
    parent: *pod
    object: {apiVersion: policy/v1beta1, kind: Eviction, metadata: {name: web}}
    expect:
      auditAnnotations: {echo/request: CREATE pods eviction Eviction shop web, echo/seen: policy/v1}

  - name: a binding
    subresource: binding
    parent: {from: *pod, patch: {spec: {nodeName: null}}}
    object: {apiVersion: v1, kind: Binding, metadata: {name: web}, target: {kind: Node, name: n2}}
    expect:
      auditAnnotations: {echo/request: CREATE pods binding Binding shop web, echo/seen: n2}

  - name: a token request gets its account's name and a default lifetime
    subresource: token
    parent: {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
    object: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {audiences: [vault]}}
    expect:
      auditAnnotations: {echo/request: CREATE serviceaccounts token TokenRequest default robot, echo/seen: robot for 3600}

  - name: an approval keeps the requester, and its times are fixed
    subresource: approval
    oldObject: &csr
      apiVersion: certificates.k8s.io/v1
      kind: CertificateSigningRequest
      metadata: {name: kubelet}
      spec: {username: "system:node:n1", signerName: example.com/nodes, request: ""}
    object: {from: *csr, patch: {status: {conditions: [{type: Approved, status: "True"}]}}}
    expect:
      auditAnnotations: {echo/seen: "system:node:n1"}
      contains: {status: {conditions: [{type: Approved, lastUpdateTime: "2026-01-01T00:00:00Z"}]}}

  - name: exec connects
    subresource: exec
    parent: *pod
    object: {apiVersion: v1, kind: PodExecOptions, command: [sh, -c, id], stdout: true}
    expect:
      auditAnnotations: {echo/request: CONNECT pods exec PodExecOptions shop web, echo/seen: sh -c id}

  - name: a proxy needs no options
    subresource: proxy
    parent: {apiVersion: v1, kind: Node, metadata: {name: n1}}
    expect:
      auditAnnotations: {echo/request: CONNECT nodes proxy NodeProxyOptions - n1}

  - name: a connection has no dry run
    subresource: attach
    parent: *pod
    dryRun: true
    expect: {outcome: error, code: 400, message: dryRun is not supported}

  - name: deleting a running Pod has a grace period
    oldObject: *pod
    expect:
      auditAnnotations: {echo/seen: "grace 30, pinned false"}

  - name: a Pod within its grace period is not admitted again
    oldObject: {from: *pod, patch: {metadata: {deletionTimestamp: "2026-01-01T00:00:30Z", deletionGracePeriodSeconds: 30}}}
    expect: skip

  - name: a Namespace is its own namespace
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: shop}}
    expect:
      auditAnnotations: {echo/request: DELETE namespaces - Namespace shop shop, echo/seen: "grace -1, pinned true"}
