# Selectors, scopes and equivalent resources, on requests other than a plain create.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: in-prod}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}]
        namespaceSelector: {matchLabels: {tier: prod}}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: in-prod}
    spec: {policyName: in-prod, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: labelled}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}]
        objectSelector: {matchLabels: {a: b}}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: labelled}
    spec: {policyName: labelled, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: unlabelled}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/*']}]
        objectSelector: {matchExpressions: [{key: a, operator: DoesNotExist}]}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: unlabelled}
    spec: {policyName: unlabelled, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: cluster-scope}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: ['*/*']
            scope: Cluster
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: cluster-scope}
    spec: {policyName: cluster-scope, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: named}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: ['*']
            resourceNames: [x]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: named}
    spec: {policyName: named, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: any-status}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: ['*'], resources: ['*/status']}
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: any-status}
    spec: {policyName: any-status, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: core-events}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: [''], apiVersions: [v1], operations: ['*'], resources: [events]}
      validations:
        - expression: 'false'
          messageExpression: string(object.apiVersion) + " " + request.requestKind.group
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: core-events}
    spec: {policyName: core-events, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: hpa-v1}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: [autoscaling]
            apiVersions: [v1]
            operations: ['*']
            resources: [horizontalpodautoscalers, horizontalpodautoscalers/status]
      validations:
        - expression: 'false'
          messageExpression: "string(object.apiVersion) + ' ' + object.spec.map(k, string(k)).sort().join(',') + ' ' + object.metadata.?annotations.orValue({}).map(k, string(k)).sort().join(',')"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: hpa-v1}
    spec: {policyName: hpa-v1, validationActions: [Warn]}
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: not-v2}
    spec:
      matchConstraints:
        resourceRules:
          - apiGroups: ['*']
            apiVersions: ['*']
            operations: ['*']
            resources: [horizontalpodautoscalers]
        excludeResourceRules:
          - apiGroups: ['*']
            apiVersions: [v2]
            operations: ['*']
            resources: [horizontalpodautoscalers]
      validations: [{expression: 'false'}]
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: not-v2}
    spec: {policyName: not-v2, validationActions: [Warn]}
cluster:
  - {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {tier: prod}}}
cases:
  - name: deleting a labelled Namespace
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {tier: prod}}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'cluster-scope' with binding 'cluster-scope': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: labelling a Namespace
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: dev}}
    object: {apiVersion: v1, kind: Namespace, metadata: {name: dev, labels: {tier: prod}}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'cluster-scope' with binding 'cluster-scope': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: the status of a Namespace goes by the stored labels
    subresource: status
    oldObject: {apiVersion: v1, kind: Namespace, metadata: {name: prod, labels: {tier: prod}}}
    object: {apiVersion: v1, kind: Namespace, metadata: {name: prod}, status: {phase: Active}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'any-status' with binding 'any-status': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'cluster-scope' with binding 'cluster-scope': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: deleting a labelled object
    oldObject:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: x, namespace: prod, labels: {a: b}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'labelled' with binding 'labelled': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'named' with binding 'named': failed expression: false"
  - name: a Scale has no labels
    parent:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: x, labels: {a: b}, namespace: prod}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    subresource: scale
    object: {apiVersion: autoscaling/v1, kind: Scale, metadata: {name: x}, spec: {replicas: 2}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: an Eviction has no labels
    parent:
      apiVersion: v1
      kind: Pod
      metadata: {name: x, labels: {a: b}}
      spec: {containers: [{name: app, image: 'app:1'}]}
    subresource: eviction
    operation: CREATE
    object: {apiVersion: policy/v1, kind: Eviction}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: a generated name matches no name
    object: {apiVersion: v1, kind: ConfigMap, metadata: {generateName: x}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: an event of the new group
    object:
      apiVersion: events.k8s.io/v1
      kind: Event
      metadata: {name: e}
      eventTime: '2024-01-01T00:00:00.000000Z'
      type: Normal
      action: a
      reason: r
      reportingController: a.io/b
      reportingInstance: i
      regarding: {namespace: default}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'core-events' with binding 'core-events': v1 events.k8s.io"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: an autoscaler in v2 is seen as v1
    object:
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: h}
      spec:
        maxReplicas: 3
        metrics:
          - type: Resource
            resource: {name: memory, target: {type: Utilization, averageUtilization: 5}}
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'hpa-v1' with binding 'hpa-v1': autoscaling/v1 maxReplicas,minReplicas,scaleTargetRef autoscaling.alpha.kubernetes.io/metrics"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: an exclusion is equivalent too
    object:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: h}
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'hpa-v1' with binding 'hpa-v1': autoscaling/v1 maxReplicas,minReplicas,scaleTargetRef,targetCPUUtilizationPercentage"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: a TokenReview
    object:
      apiVersion: authentication.k8s.io/v1
      kind: TokenReview
      metadata: {}
      spec: {token: t}
    expect: {allowed: true, warnings: []}
  - name: a LocalSubjectAccessReview
    object:
      apiVersion: authorization.k8s.io/v1
      kind: LocalSubjectAccessReview
      metadata: {}
      spec: {user: u, resourceAttributes: {namespace: default, verb: get}}
    expect: {allowed: true, warnings: []}
  - name: a webhook configuration is not exempt
    object:
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {name: x}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'cluster-scope' with binding 'cluster-scope': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'named' with binding 'named': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
  - name: a policy is exempt
    object:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingAdmissionPolicy
      metadata: {name: x}
      spec:
        matchConstraints:
          resourceRules:
            - apiGroups: ['*']
              apiVersions: ['*']
              operations: ['*']
              resources: [pods]
              resourceNames: [none]
        validations: [{expression: 'true'}]
    expect: {allowed: true, warnings: []}
  - name: a mutating policy is exempt
    object:
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingAdmissionPolicy
      metadata: {name: x}
      spec:
        matchConstraints:
          resourceRules:
            - apiGroups: ['*']
              apiVersions: ['*']
              operations: [CREATE, UPDATE]
              resources: [configmaps]
              resourceNames: [x]
        mutations: [{patchType: ApplyConfiguration, applyConfiguration: {expression: 'Object{}'}}]
        reinvocationPolicy: Never
    expect: {allowed: true, warnings: []}
  - name: deleting a CRD
    oldObject:
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: gadgets.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: Gadget, plural: gadgets}
        versions:
          - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
    expect:
      allowed: true
      warnings:
        - "Validation failed for ValidatingAdmissionPolicy 'cluster-scope' with binding 'cluster-scope': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'in-prod' with binding 'in-prod': failed expression: false"
        - "Validation failed for ValidatingAdmissionPolicy 'unlabelled' with binding 'unlabelled': failed expression: false"
