# Subresources beyond those of a Deployment: what a policy sees, and what is stored.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['', apps, batch, certificates.k8s.io]
            apiVersions: ['*']
            operations: [CREATE, UPDATE, DELETE]
            resources: ['*/*']
      auditAnnotations:
        - key: request
          valueExpression: "[request.operation, request.kind.group, request.kind.version, request.kind.kind, request.resource.resource, request.?subResource.orValue('-'), request.requestKind.version, request.?requestSubResource.orValue('-'), request.?name.orValue('-'), request.?namespace.orValue('-')].join(' ')"
        - key: metadata
          valueExpression: "object == null ? '-' : object.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',')"
        - key: old
          valueExpression: "oldObject == null ? '-' : oldObject.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',')"
        - {key: options, valueExpression: "request.options.map(k, string(k)).sort().join(',')"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: scale-status}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [UPDATE], resources: ['*/scale']}
      auditAnnotations:
        - key: status
          valueExpression: "'%d %s'.format([oldObject.status.replicas, oldObject.status.?selector.orValue('-')])"
        - {key: new, valueExpression: "object.status.map(k, string(k)).sort().join(',')"}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: scale-status}
    spec: {policyName: scale-status, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: cap}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [UPDATE]
            resources: [statefulsets/scale]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration: {expression: 'Object{spec: Object.spec{replicas: 3}}'}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: cap}
    spec: {policyName: cap}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: status-label}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [UPDATE]
            resources: [deployments/status]
      mutations:
        - patchType: ApplyConfiguration
          applyConfiguration:
            expression: "Object{metadata: Object.metadata{labels: {'x': 'y'}, annotations: {'x': 'y'}}, status: Object.status{observedGeneration: 1}}"
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: status-label}
    spec: {policyName: status-label}
cases:
  - name: a mutation of a Scale
    parent:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
        replicas: 2
      status: {replicas: 2}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: db}, spec: {replicas: 9}}
    expect:
      allowed: false
      code: 403
      reason: Invalid
      message: "policy 'cap' with binding 'cap' denied request: error applying patch: failed to convert patch object to typed object: no corresponding type for autoscaling/v1, Kind=Scale"
      warnings: []
  - name: the scale of a ReplicaSet
    parent:
      apiVersion: apps/v1
      kind: ReplicaSet
      metadata: {name: rs, labels: {l: v}}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: rs}, spec: {replicas: 4}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        scale-status/new: replicas,selector
        scale-status/status: 0 a=b
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE autoscaling v1 Scale replicasets scale v1 scale rs default
  - name: the scale of a ReplicationController
    parent:
      apiVersion: v1
      kind: ReplicationController
      metadata: {name: rc}
      spec:
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: rc}, spec: {replicas: 4}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        scale-status/new: replicas,selector
        scale-status/status: 0 a=b
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE autoscaling v1 Scale replicationcontrollers scale v1 scale rc default
  - name: a mutation of status loses its labels
    subresource: status
    oldObject:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: d}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: d}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
        replicas: 5
      status: {replicas: 1}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: annotations,creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE apps v1 Deployment deployments status v1 status d default
      absent: [/metadata/labels]
      contains:
        metadata: {annotations: {x: "y"}}
        spec: {replicas: 1}
        status: {observedGeneration: 1, replicas: 1}
  - name: an update keeps the stored status
    oldObject:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: d}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
      status: {replicas: 1}
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: d}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
        replicas: 5
      status: {replicas: 9}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE apps v1 Deployment deployments - v1 - d default
      contains: {status: {replicas: 1}, metadata: {generation: 2}}
  - name: resize
    subresource: resize
    oldObject:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 100m}}}]}
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1', resources: {requests: {cpu: 200m}}}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 Pod pods resize v1 resize p default
      contains:
        spec:
          containers:
            - image: app:1
              imagePullPolicy: IfNotPresent
              name: app
              resources: {requests: {cpu: 200m}}
              terminationMessagePath: /dev/termination-log
              terminationMessagePolicy: File
        metadata: {generation: 2}
  - name: a binding
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: binding
    operation: CREATE
    object:
      apiVersion: v1
      kind: Binding
      metadata: {name: p}
      target: {kind: Node, name: n1}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: name,namespace
        seen/old: '-'
        seen/options: apiVersion,kind
        seen/request: CREATE  v1 Binding pods binding v1 binding p default
  - name: a token
    parent: {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
    subresource: token
    operation: CREATE
    object:
      apiVersion: authentication.k8s.io/v1
      kind: TokenRequest
      metadata: {}
      spec: {audiences: [x]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/old: '-'
        seen/options: apiVersion,kind
        seen/request: CREATE authentication.k8s.io v1 TokenRequest serviceaccounts token v1 token robot default
  - name: an admitted eviction
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: eviction
    operation: CREATE
    object: {apiVersion: policy/v1, kind: Eviction, metadata: {name: p}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: name,namespace
        seen/old: '-'
        seen/options: apiVersion,kind
        seen/request: CREATE policy v1 Eviction pods eviction v1 eviction p default
  - name: finalize
    subresource: finalize
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: old}}
    object: {apiVersion: v1, kind: Namespace, metadata: {name: old}, spec: {finalizers: []}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,labels,name,resourceVersion,uid
        seen/old: creationTimestamp,labels,name,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 Namespace namespaces finalize v1 finalize old old
      contains: {spec: {}}
  - name: the status of a Namespace
    subresource: status
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: old}}
    object:
      apiVersion: v1
      kind: Namespace
      metadata: {name: old, labels: {a: b}}
      status: {phase: Active}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,labels,name,resourceVersion,uid
        seen/old: creationTimestamp,labels,name,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 Namespace namespaces status v1 status old old
      contains:
        metadata: {labels: {a: b, kubernetes.io/metadata.name: old}}
        spec: {finalizers: [kubernetes]}
  - name: the status of a Node
    subresource: status
    oldObject: {apiVersion: v1, kind: Node, metadata: {name: n1}}
    object:
      apiVersion: v1
      kind: Node
      metadata: {name: n1}
      spec: {unschedulable: true}
      status: {capacity: {cpu: 2}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,resourceVersion,uid
        seen/old: creationTimestamp,name,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 Node nodes status v1 status n1 -
      contains: {spec: {}, status: {allocatable: {cpu: '2'}}}
  - name: an ordinary update of a pod
    oldObject:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1'}]}
    object:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1'}], activeDeadlineSeconds: 5}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 Pod pods - v1 - p default
      contains: {metadata: {generation: 2}, status: {phase: Pending, qosClass: BestEffort}}
  - name: deleting a pod
    oldObject:
      apiVersion: v1
      kind: Pod
      metadata: {name: p}
      spec: {containers: [{name: app, image: 'app:1'}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: '-'
        seen/old: creationTimestamp,generation,name,namespace,resourceVersion,uid
        seen/options: apiVersion,gracePeriodSeconds,kind
        seen/request: DELETE  v1 Pod pods - v1 - p default
  - name: deleting a Namespace
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: old}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: '-'
        seen/old: creationTimestamp,labels,name,resourceVersion,uid
        seen/options: apiVersion,kind,preconditions
        seen/request: DELETE  v1 Namespace namespaces - v1 - old old
  - name: deleting what has a finalizer
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: f, finalizers: [example.com/f]}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: '-'
        seen/old: creationTimestamp,finalizers,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: DELETE  v1 ConfigMap configmaps - v1 - f default
  - name: removing the last finalizer
    oldObject:
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: f
        finalizers: [example.com/f]
        deletionTimestamp: '2024-01-01T00:00:00Z'
        deletionGracePeriodSeconds: 0
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: f}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,deletionGracePeriodSeconds,deletionTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,deletionGracePeriodSeconds,deletionTimestamp,finalizers,name,namespace,resourceVersion,uid
        seen/options: apiVersion,kind
        seen/request: UPDATE  v1 ConfigMap configmaps - v1 - f default
  - name: a dry-run create
    dryRun: true
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: d}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/old: '-'
        seen/options: apiVersion,dryRun,kind
        seen/request: CREATE  v1 ConfigMap configmaps - v1 - d default
  - name: a dry-run update
    dryRun: true
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: d}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: d}, data: {a: b}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,resourceVersion,uid
        seen/old: creationTimestamp,name,namespace,resourceVersion,uid
        seen/options: apiVersion,dryRun,kind
        seen/request: UPDATE  v1 ConfigMap configmaps - v1 - d default
