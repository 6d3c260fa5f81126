# CONNECT: what a policy sees of exec, attach, portforward and proxy.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CONNECT], resources: ['*/*']}
      auditAnnotations:
        - key: request
          valueExpression: "[request.operation, request.kind.group, request.kind.version, request.kind.kind, request.resource.resource, request.?subResource.orValue('-'), request.requestKind.version, request.?requestSubResource.orValue('-'), request.?name.orValue('-'), request.?namespace.orValue('-')].join(' ')"
        - {key: fields, valueExpression: "object.map(k, string(k)).sort().join(',')"}
        - {key: kind, valueExpression: "string(object.apiVersion) + ' ' + string(object.kind)"}
        - {key: old, valueExpression: string(oldObject == null)}
        - {key: options, valueExpression: string(has(request.options) && request.options != null)}
        - {key: dry, valueExpression: string(request.dryRun)}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: no-shell}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CONNECT], resources: [pods/exec]}
      validations: [{expression: "!('sh' in object.command)"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: no-shell}
    spec: {policyName: no-shell, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: by-label}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CONNECT], resources: [pods/attach]}
        objectSelector: {matchLabels: {a: b}}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: by-label}
    spec: {policyName: by-label, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: ports}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CONNECT]
            resources: [pods/portforward]
            resourceNames: [closed]
      validations: [{expression: 'false', messageExpression: 'string(object.ports[1])'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: ports}
    spec: {policyName: ports, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: path}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CONNECT]
            resources: [services/proxy, nodes/proxy]
      validations: [{expression: 'false', messageExpression: "string(object.?path.orValue('none'))"}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: path}
    spec: {policyName: path, validationActions: [Deny]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicy
    metadata: {name: mutate}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: [CONNECT]
            resources: [pods/exec]
            resourceNames: [mutated]
      mutations:
        - patchType: JSONPatch
          jsonPatch: {expression: "[JSONPatch{op: 'replace', path: '/command', value: ['sh']}]"}
      reinvocationPolicy: Never
  - apiVersion: admissionregistration.k8s.io/v1
    kind: MutatingAdmissionPolicyBinding
    metadata: {name: mutate}
    spec: {policyName: mutate}
cases:
  - name: exec with its defaults
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: exec
    object: {apiVersion: v1, kind: PodExecOptions, command: [ls]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,command,kind
        seen/kind: v1 PodExecOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodExecOptions pods exec v1 exec web default
  - name: exec of a shell
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: exec
    object:
      apiVersion: v1
      kind: PodExecOptions
      command: [sh]
      stdin: true
      tty: true
      container: app
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "pods \"web\" is forbidden: ValidatingAdmissionPolicy 'no-shell' with binding 'no-shell' denied request: failed expression: !('sh' in object.command)"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,command,container,kind,stdin,tty
        seen/kind: v1 PodExecOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodExecOptions pods exec v1 exec web default
  - name: exec with no command
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: exec
    object: {apiVersion: v1, kind: PodExecOptions, stdout: true}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "pods \"web\" is forbidden: ValidatingAdmissionPolicy 'no-shell' with binding 'no-shell' denied request: expression '!('sh' in object.command)' resulted in error: no such overload"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,command,kind,stdout
        seen/kind: v1 PodExecOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodExecOptions pods exec v1 exec web default
  - name: a mutation of exec options
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: mutated}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: exec
    object: {apiVersion: v1, kind: PodExecOptions, command: [ls]}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "pods \"mutated\" is forbidden: ValidatingAdmissionPolicy 'no-shell' with binding 'no-shell' denied request: failed expression: !('sh' in object.command)"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,command,kind
        seen/kind: v1 PodExecOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodExecOptions pods exec v1 exec mutated default
  - name: an object selector never matches options
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: web, labels: {a: b}}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: attach
    object: {apiVersion: v1, kind: PodAttachOptions, stdin: true}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,kind,stdin
        seen/kind: v1 PodAttachOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodAttachOptions pods attach v1 attach web default
  - name: forwarded ports
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: closed}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: portforward
    object: {apiVersion: v1, kind: PodPortForwardOptions, ports: [80, 443]}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "pods \"closed\" is forbidden: ValidatingAdmissionPolicy 'ports' with binding 'ports' denied request: 443"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,kind,ports
        seen/kind: v1 PodPortForwardOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodPortForwardOptions pods portforward v1 portforward closed default
  - name: a proxy to a pod
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: web}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: proxy
    object: {apiVersion: v1, kind: PodProxyOptions, path: /healthz}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,kind,path
        seen/kind: v1 PodProxyOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 PodProxyOptions pods proxy v1 proxy web default
  - name: a proxy to a service
    parent: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}]}}
    subresource: proxy
    object: {apiVersion: v1, kind: ServiceProxyOptions, path: /a/b}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "services \"web\" is forbidden: ValidatingAdmissionPolicy 'path' with binding 'path' denied request: /a/b"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,kind,path
        seen/kind: v1 ServiceProxyOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 ServiceProxyOptions services proxy v1 proxy web default
  - name: a proxy to a node
    parent: {apiVersion: v1, kind: Node, metadata: {name: n1}}
    subresource: proxy
    object: {apiVersion: v1, kind: NodeProxyOptions}
    expect:
      allowed: false
      code: 422
      reason: Invalid
      message: "nodes \"n1\" is forbidden: ValidatingAdmissionPolicy 'path' with binding 'path' denied request: none"
      warnings: []
      auditAnnotations:
        seen/dry: 'false'
        seen/fields: apiVersion,kind
        seen/kind: v1 NodeProxyOptions
        seen/old: 'true'
        seen/options: 'false'
        seen/request: CONNECT  v1 NodeProxyOptions nodes proxy v1 proxy n1 -
