# What the server adds around the policies.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: everything}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: ["*"]}]
      validations:
        - expression: "!object.metadata.?labels.orValue({}).exists(key, key.startsWith('x-'))"
          messageExpression: "'reserved: ' + object.metadata.labels.filter(key, key.startsWith('x-')).join(' ')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: core-events}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [events]}]
      validations:
        - {expression: "false", messageExpression: "object.apiVersion + ' ' + string(object.message)"}
cases:
  - name: a map is walked in the order of its keys
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: m, labels: {x-e: "", x-b: "", x-f: "", x-a: "", x-d: "", x-c: ""}}}
    expect: {outcome: deny, message: "reserved: x-a x-b x-c x-d x-e x-f"}

  - name: names, identifiers and times are fixed
    object: {apiVersion: v1, kind: PersistentVolume, metadata: {generateName: disk-, uid: ignored}}
    expect:
      contains:
        metadata: {name: disk-bcdfg, creationTimestamp: "2026-01-01T00:00:00Z"}
        status: {phase: Pending, lastPhaseTransitionTime: "2026-01-01T00:00:00Z"}

  - name: an Event of one group is matched in the other
    object: {apiVersion: events.k8s.io/v1, kind: Event, metadata: {name: e}, note: started}
    expect: {outcome: deny, message: v1 started}

  - name: a Service gets an address and node ports
    object: &service
      apiVersion: v1
      kind: Service
      metadata: {name: web}
      spec: {type: NodePort, selector: {app: web}, ports: [{name: a, port: 80}, {name: b, port: 81, nodePort: 30000}]}
    expect:
      contains:
        spec: {clusterIP: 10.96.0.100, ipFamilies: [IPv4], ipFamilyPolicy: SingleStack, ports: [{nodePort: 30001}, {nodePort: 30000}]}

  - name: and keeps them through an update
    oldObject: {from: *service, patch: {spec: {clusterIP: 10.96.7.7, ports: [{name: a, port: 80, nodePort: 31111}]}}}
    object: {from: *service, patch: {spec: {ports: [{name: a, port: 80}]}}}
    expect:
      contains: {spec: {clusterIP: 10.96.7.7, clusterIPs: [10.96.7.7], ports: [{nodePort: 31111}]}}

  - name: a deprecated kind brings its warning
    object: {apiVersion: v1, kind: Endpoints, metadata: {name: web}}
    expect: {outcome: allow, warnings: [v1 Endpoints is deprecated in v1.33+]}

  - name: so does a kind's own advice
    object: {apiVersion: v1, kind: Pod, metadata: {name: a.b}, spec: {containers: [{name: app, image: "app:1"}]}}
    expect: {outcome: allow, warnings: [a DNS label is recommended]}

  - name: a repeated owner is dropped
    object:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: m, ownerReferences: [&owner {apiVersion: v1, kind: Pod, name: p, uid: u1}, *owner]}
    expect: {warnings: ["duplicate UID(s) observed: u1"], contains: {metadata: {ownerReferences: [{uid: u1}]}}}

  - name: a stale update conflicts
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: m, resourceVersion: "8"}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: m, resourceVersion: "7"}}
    expect: {outcome: error, code: 409, reason: Conflict}

  - name: a manifest saved from a cluster updates a plain one
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: m}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: m, uid: u7, resourceVersion: "7"}}
    expect: {outcome: allow, contains: {metadata: {uid: u7}}}

  - name: a kind with no CRD is taken as it is
    object: {apiVersion: example.com/v1, kind: Proxy, metadata: {name: p, labels: {x-a: ""}}, status: {ready: true}}
    expect: {outcome: deny, message: proxies.example.com "p" is forbidden}

  - name: a review is shown to no policy
    object: {apiVersion: authentication.k8s.io/v1, kind: TokenReview, metadata: {labels: {x-a: ""}}, spec: {token: t}}
    expect: skip

  - name: managed fields are there for a policy that reads them
    cluster:
      - apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: managers}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [UPDATE], resources: [configmaps]}]
          auditAnnotations:
            - {key: data, valueExpression: "object.metadata.managedFields[0].fieldsV1['f:data'].filter(key, key != '.').join(' ')"}
    oldObject: {apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: "1"}}
    object: {apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {a: "1", b: "2"}}
    expect: {auditAnnotations: {managers/data: "f:a f:b"}}
