# The default plugins, with a policy that sees none of the requests.
apiVersion: preadmit/v1
kind: AdmissionTest
server: full
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: leases}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [coordination.k8s.io], apiVersions: [v1], operations: [CREATE], resources: [leases]}]
      validations: [{expression: "true"}]
cluster:
  - {apiVersion: v1, kind: Namespace, metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/audit: restricted}}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: devices, labels: {resource.kubernetes.io/admin-access: "true"}}}
  - {apiVersion: v1, kind: Node, metadata: {name: node-1, labels: {topology.kubernetes.io/zone: north}}, status: {allocatable: {cpu: "2", memory: 2Gi}}}
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: counts, namespace: counted}
    spec: {hard: &counts {count/deployments.apps: "1", services.nodeports: "0", requests.storage: 5Gi, configmaps: "1", requests.cpu: "1"}}
    status: {hard: *counts, used: {count/deployments.apps: "1", services.nodeports: "0", requests.storage: 4Gi, configmaps: "0", requests.cpu: 500m}}
  - {apiVersion: v1, kind: ResourceQuota, metadata: {name: new, namespace: uncounted}, spec: {hard: {pods: "0"}}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: narrow, annotations: {kubernetes.io/enforce-mountable-secrets: "true"}}}
  - {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 10, globalDefault: true}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: old, creationTimestamp: "2024-01-01T00:00:00Z", annotations: &default {storageclass.kubernetes.io/is-default-class: "true"}}, provisioner: example.com/disk}
  - {apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: recent, creationTimestamp: "2025-01-01T00:00:00Z", annotations: *default}, provisioner: example.com/disk}
  - {apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: sandbox}, handler: runsc, scheduling: {nodeSelector: {sandbox: "true"}}}
cases:
  - name: the cluster's default priority
    object: &pod {apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {containers: [{name: app, image: app}]}}
    expect: {contains: {spec: {priority: 10, priorityClassName: usual, volumes: [{name: kube-api-access-bcdfg}]}}}
  - name: a priority class of the system
    object: {from: *pod, patch: {spec: {priorityClassName: system-node-critical}}}
    expect: {contains: {spec: {priority: 2000001000}}}
  - name: a second default priority
    object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: other}, value: 1, globalDefault: true}
    expect: {outcome: deny, by: {plugin: Priority}, message: already marked as default}
  - name: a generated name
    object: {from: *pod, patch: {metadata: {name: null, generateName: web-}, spec: {serviceAccountName: absent}}}
    expect: {outcome: deny, by: {plugin: ServiceAccount}, message: 'pods "web-" is forbidden'}
  - name: a Secret that the account may not mount
    object: {from: *pod, patch: {spec: {serviceAccountName: narrow, volumes: [{name: key, secret: {secretName: key}}]}}}
    expect: {outcome: deny, by: {plugin: ServiceAccount}, message: does not reference that secret}
  - name: a mirror Pod gets no account
    object: {from: *pod, patch: {metadata: {annotations: {kubernetes.io/config.mirror: x}}, spec: {nodeName: node-1}}}
    expect: {absent: [/spec/serviceAccountName, /spec/volumes], contains: {metadata: {labels: {topology.kubernetes.io/zone: north}}}}
  - name: a node selector against the runtime class
    object: {from: *pod, patch: {spec: {runtimeClassName: sandbox, nodeSelector: {sandbox: "false"}}}}
    expect: {outcome: deny, by: {plugin: RuntimeClass}, message: conflict}
  - name: an audit of Pod Security
    namespace: strict
    object: *pod
    expect:
      auditAnnotations:
        pod-security.kubernetes.io/audit-violations: 'would violate PodSecurity "restricted:latest": allowPrivilegeEscalation != false (container "app" must set securityContext.allowPrivilegeEscalation=false), unrestricted capabilities (container "app" must set securityContext.capabilities.drop=["ALL"]), runAsNonRoot != true (pod or container "app" must set securityContext.runAsNonRoot=true), seccompProfile (pod or container "app" must set securityContext.seccompProfile.type to "RuntimeDefault" or "Localhost")'
  - name: a privileged debug container
    namespace: strict
    subresource: ephemeralcontainers
    oldObject: {from: *pod, patch: {spec: {serviceAccountName: default}}}
    object: {from: *pod, patch: {spec: {serviceAccountName: default, ephemeralContainers: [{name: debug, image: shell, securityContext: {privileged: true}}]}}}
    expect: {outcome: deny, by: {plugin: PodSecurity}}
  - name: a stricter level warns of running Pods
    cluster: [{apiVersion: v1, kind: Pod, metadata: {name: host, namespace: open}, spec: {hostPID: true, containers: [{name: app, image: app}]}}]
    oldObject: &open {apiVersion: v1, kind: Namespace, metadata: {name: open}}
    object: {from: *open, patch: {metadata: {labels: {pod-security.kubernetes.io/enforce: baseline}}}}
    expect: {warnings: [existing pods in namespace, "host: host namespaces"]}
  - name: a level that there is not
    object: {from: *open, patch: {metadata: {labels: {pod-security.kubernetes.io/enforce: strict}}}}
    expect: {outcome: deny, by: {plugin: PodSecurity}, code: 422}
  - name: the namespace default stays
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: default}}
    expect: {outcome: deny, by: {plugin: NamespaceLifecycle}}
  - name: another is deleted
    oldObject: *open
    expect: skip
  - name: and is there for the next case
    namespace: open
    object: *pod
    expect: skip
  - name: a new node is not ready
    object: {apiVersion: v1, kind: Node, metadata: {name: node-2}}
    expect: {contains: {spec: {taints: [{key: node.kubernetes.io/not-ready}]}}}
  - name: a binding gets its node's zone
    subresource: binding
    parent: *pod
    object: {apiVersion: v1, kind: Binding, target: {kind: Node, name: node-1}}
    expect: {contains: {metadata: {labels: {topology.kubernetes.io/zone: north}}}}
  - name: a resize beyond the node
    subresource: resize
    oldObject: &sized {from: *pod, patch: {spec: {nodeName: node-1, containers: [{name: app, image: app, resources: {requests: {cpu: "1"}}}]}}}
    object: {from: *pod, patch: {spec: {nodeName: node-1, containers: [{name: app, image: app, resources: {requests: {cpu: "3"}}}]}}}
    expect: {outcome: deny, by: {plugin: PodResizeValidator}}
  - name: the newer of two default storage classes
    object: &claim {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 2Gi}}}}
    expect: {contains: {metadata: {finalizers: [kubernetes.io/pvc-protection]}, spec: {storageClassName: recent}}}
  - name: a claim over the quota
    namespace: counted
    object: *claim
    expect: {outcome: deny, by: {plugin: ResourceQuota}, message: "requested: requests.storage=2Gi"}
  - name: a count of any kind
    namespace: counted
    object: &deployment
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {selector: {matchLabels: {app: web}}, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: app}]}}}
    expect: {outcome: deny, by: {plugin: ResourceQuota}, message: count/deployments.apps}
  - name: an update is not counted
    namespace: counted
    oldObject: *deployment
    object: {from: *deployment, patch: {spec: {replicas: 2}}}
    expect: skip
  - name: a node port
    namespace: counted
    object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {type: NodePort, ports: [{port: 80}]}}
    expect: {outcome: deny, by: {plugin: ResourceQuota}, message: services.nodeports}
  - name: a Pod must say what the quota counts
    namespace: counted
    object: *pod
    expect: {outcome: deny, by: {plugin: ResourceQuota}, message: must specify requests.cpu}
  - name: the last that fits
    namespace: counted
    object: &settings {apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
    expect: skip
  - name: is not charged to the next case
    namespace: counted
    object: {from: *settings, patch: {metadata: {name: more}}}
    expect: skip
  - name: a quota with no status limits nothing
    namespace: uncounted
    object: *pod
    expect: skip
  - name: a claim for devices in a counted namespace
    namespace: counted
    object: &devices {apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: gpu}, spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu}}]}}}
    expect: skip
  - name: access as an administrator needs a label
    object: &admin {from: *devices, patch: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu, adminAccess: true}}]}}}}
    expect: {outcome: deny, code: 422, message: admin access to devices requires}
  - name: which this namespace has
    namespace: devices
    object: *admin
    expect: skip
  - name: errors keep the server's order
    object: {from: *pod, patch: {metadata: {name: Web}, spec: {restartPolicy: Sometimes, containers: [{name: B, image: app}, {name: A}]}}}
    expect: {outcome: deny, message: ['is invalid: [metadata.name', 'spec.containers[0].name']}
  - name: a negative scale
    subresource: scale
    parent: *deployment
    object: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: -1}}
    expect: {outcome: deny, message: 'Scale.autoscaling "web" is invalid'}
  - name: a binding to nothing
    subresource: binding
    parent: *pod
    object: {apiVersion: v1, kind: Binding, target: {}}
    expect: {outcome: deny, message: "target.name: Required value"}
  - name: a token for a moment
    subresource: token
    parent: {apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}
    object: {apiVersion: authentication.k8s.io/v1, kind: TokenRequest, spec: {expirationSeconds: 5}}
    expect: {outcome: deny, message: less than 10 minutes}
  - name: an eviction
    subresource: eviction
    parent: *pod
    object: {apiVersion: policy/v1, kind: Eviction}
    expect: skip
  - name: a shell
    subresource: exec
    parent: *pod
    expect: skip
  - name: a Service with two faults
    object: {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {ports: [{port: 80}, {port: 80}]}}
    expect: {outcome: deny, code: 422}
  - name: a Service's address stays
    oldObject: &service {apiVersion: v1, kind: Service, metadata: {name: web}, spec: {clusterIP: 10.96.0.5, ports: [{port: 80}]}}
    object: {from: *service, patch: {spec: {clusterIP: 10.96.0.6}}}
    expect: {outcome: deny, message: may not change once set}
  - name: a Service becomes a name
    oldObject: *service
    object: {from: *service, patch: {spec: {type: ExternalName, externalName: example.com, clusterIP: null}}}
    expect: skip
  - name: a Service loses its node port
    oldObject: {from: *service, patch: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30080}]}}}
    object: {from: *service, patch: {spec: {ports: [{port: 80, nodePort: 30080}]}}}
    expect: skip
  - name: a selector stays
    oldObject: *deployment
    object: {from: *deployment, patch: {spec: {selector: {matchLabels: {tier: a}}, template: {metadata: {labels: {tier: a}}}}}}
    expect: {outcome: deny, message: field is immutable}
  - name: a Job's selector is made for it
    object: {apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}}
    expect: skip
  - name: a role's binding with no role
    object: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: b}, roleRef: {kind: Role, name: ""}}
    expect: {outcome: deny, code: 422}
  - name: an object with no name
    object: {apiVersion: v1, kind: ConfigMap, metadata: {}}
    expect: {outcome: deny, message: name or generateName is required}
  - name: a warning of the kind
    object: {from: *pod, patch: {spec: {nodeSelector: {beta.kubernetes.io/os: linux}}}}
    expect: {warnings: [deprecated since]}
