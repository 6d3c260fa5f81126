# What a validating policy sees of a new object, kind by kind.
apiVersion: preadmit/v1
kind: AdmissionTest
policies:
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: seen}
    spec:
      matchConstraints:
        resourceRules:
          - {apiGroups: ['*'], apiVersions: ['*'], operations: [CREATE], resources: ['*']}
      auditAnnotations:
        - key: request
          valueExpression: "[request.operation, request.kind.group, request.kind.version, request.kind.kind, request.resource.resource, request.?subResource.orValue('-'), request.requestKind.version, request.?requestSubResource.orValue('-'), request.?name.orValue('-'), request.?namespace.orValue('-')].join(' ')"
        - {key: top, valueExpression: "object.map(k, string(k)).sort().join(',')"}
        - key: metadata
          valueExpression: "object.metadata.map(k, string(k)).filter(k, k != 'managedFields').sort().join(',')"
        - key: spec
          valueExpression: "has(object.spec) ? object.spec.map(k, string(k)).sort().join(',') : '-'"
        - key: status
          valueExpression: "has(object.status) ? '=' + object.status.map(k, string(k)).sort().join(',') : '-'"
  - apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: seen}
    spec: {policyName: seen, validationActions: [Deny]}
cases:
  - name: a Job
    object:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: x}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE batch v1 Job jobs - v1 - x default
        seen/spec: backoffLimit,completionMode,completions,manualSelector,parallelism,podReplacementPolicy,selector,suspend,template
        seen/status: '='
        seen/top: apiVersion,kind,metadata,spec,status
  - name: an indexed Job
    object:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: x}
      spec:
        completions: 2
        completionMode: Indexed
        template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE batch v1 Job jobs - v1 - x default
        seen/spec: backoffLimit,completionMode,completions,manualSelector,parallelism,podReplacementPolicy,selector,suspend,template
        seen/status: '='
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a CronJob
    object:
      apiVersion: batch/v1
      kind: CronJob
      metadata: {name: x}
      spec:
        schedule: '* * * * *'
        jobTemplate:
          spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: 'app:1'}]}}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE batch v1 CronJob cronjobs - v1 - x default
        seen/spec: concurrencyPolicy,failedJobsHistoryLimit,jobTemplate,schedule,successfulJobsHistoryLimit,suspend
        seen/status: '='
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a DaemonSet
    object:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: x}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: annotations,creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE apps v1 DaemonSet daemonsets - v1 - x default
        seen/spec: revisionHistoryLimit,selector,template,updateStrategy
        seen/status: =currentNumberScheduled,desiredNumberScheduled,numberMisscheduled,numberReady
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a StatefulSet
    object:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: x}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
        volumeClaimTemplates:
          - metadata: {name: d}
            spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE apps v1 StatefulSet statefulsets - v1 - x default
        seen/spec: persistentVolumeClaimRetentionPolicy,podManagementPolicy,replicas,revisionHistoryLimit,selector,serviceName,template,updateStrategy,volumeClaimTemplates
        seen/status: =availableReplicas,replicas
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a Service
    object:
      apiVersion: v1
      kind: Service
      metadata: {name: x}
      spec: {selector: {a: b}, ports: [{port: 80}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Service services - v1 - x default
        seen/spec: clusterIP,clusterIPs,internalTrafficPolicy,ipFamilies,ipFamilyPolicy,ports,selector,sessionAffinity,type
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a headless Service
    object: {apiVersion: v1, kind: Service, metadata: {name: x}, spec: {clusterIP: None}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Service services - v1 - x default
        seen/spec: clusterIP,clusterIPs,internalTrafficPolicy,ipFamilies,ipFamilyPolicy,sessionAffinity,type
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a NodePort Service
    object:
      apiVersion: v1
      kind: Service
      metadata: {name: x}
      spec: {type: NodePort, ports: [{port: 80}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Service services - v1 - x default
        seen/spec: clusterIP,clusterIPs,externalTrafficPolicy,internalTrafficPolicy,ipFamilies,ipFamilyPolicy,ports,sessionAffinity,type
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a LoadBalancer Service
    object:
      apiVersion: v1
      kind: Service
      metadata: {name: x}
      spec: {type: LoadBalancer, externalTrafficPolicy: Local, ports: [{port: 80}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Service services - v1 - x default
        seen/spec: allocateLoadBalancerNodePorts,clusterIP,clusterIPs,externalTrafficPolicy,healthCheckNodePort,internalTrafficPolicy,ipFamilies,ipFamilyPolicy,ports,sessionAffinity,type
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: an ExternalName Service
    object:
      apiVersion: v1
      kind: Service
      metadata: {name: x}
      spec: {type: ExternalName, externalName: example.com}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Service services - v1 - x default
        seen/spec: externalName,sessionAffinity,type
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a claim
    object:
      apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: {name: x}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 1Gi}}
        dataSource: {kind: PersistentVolumeClaim, name: y1}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 PersistentVolumeClaim persistentvolumeclaims - v1 - x default
        seen/spec: accessModes,dataSource,dataSourceRef,resources,volumeMode
        seen/status: '='
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a volume
    object:
      apiVersion: v1
      kind: PersistentVolume
      metadata: {name: x}
      spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, hostPath: {path: /a}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,uid
        seen/request: CREATE  v1 PersistentVolume persistentvolumes - v1 - x -
        seen/spec: accessModes,capacity,hostPath,persistentVolumeReclaimPolicy,volumeMode
        seen/status: =lastPhaseTransitionTime,phase
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a Namespace
    object: {apiVersion: v1, kind: Namespace, metadata: {name: x}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,labels,name,uid
        seen/request: CREATE  v1 Namespace namespaces - v1 - x x
        seen/spec: finalizers
        seen/status: =phase
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a LimitRange
    object:
      apiVersion: v1
      kind: LimitRange
      metadata: {name: x}
      spec: {limits: [{type: Container, max: {cpu: 1}}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 LimitRange limitranges - v1 - x default
        seen/spec: limits
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,spec
  - name: Endpoints
    object:
      apiVersion: v1
      kind: Endpoints
      metadata: {name: x}
      subsets: [{addresses: [{ip: 10.1.0.2}, {ip: 10.1.0.1}], ports: [{port: 80}]}]
    expect:
      allowed: true
      warnings: [v1 Endpoints is deprecated in v1.33+; use discovery.k8s.io/v1 EndpointSlice]
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Endpoints endpoints - v1 - x default
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,subsets
  - name: a pod with everything
    object:
      apiVersion: v1
      kind: Pod
      metadata:
        name: x
        labels: {a: b}
        annotations: {container.apparmor.security.beta.kubernetes.io/app: runtime/default}
      spec:
        containers: [{name: app, image: 'app:1'}]
        serviceAccount: sa
        securityContext: {}
        schedulingGates: [{name: g}]
        volumes: [{name: v}]
        affinity:
          podAffinity:
            requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: z, labelSelector: {}, matchLabelKeys: [a]}]
    expect:
      allowed: true
      warnings:
        - 'metadata.annotations[container.apparmor.security.beta.kubernetes.io/app]: deprecated since v1.30; use the "appArmorProfile" field instead'
      auditAnnotations:
        seen/metadata: annotations,creationTimestamp,generation,labels,name,namespace,uid
        seen/request: CREATE  v1 Pod pods - v1 - x default
        seen/spec: affinity,containers,dnsPolicy,enableServiceLinks,restartPolicy,schedulerName,schedulingGates,securityContext,serviceAccount,serviceAccountName,terminationGracePeriodSeconds,volumes
        seen/status: =conditions,phase,qosClass
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a NetworkPolicy
    object:
      apiVersion: networking.k8s.io/v1
      kind: NetworkPolicy
      metadata: {name: x}
      spec: {egress: [{ports: [{port: 53}]}]}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE networking.k8s.io v1 NetworkPolicy networkpolicies - v1 - x default
        seen/spec: egress,podSelector,policyTypes
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,spec
  - name: an Ingress
    object:
      apiVersion: networking.k8s.io/v1
      kind: Ingress
      metadata: {name: x}
      spec: {defaultBackend: {service: {name: a, port: {number: 80}}}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE networking.k8s.io v1 Ingress ingresses - v1 - x default
        seen/spec: defaultBackend
        seen/status: =loadBalancer
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a budget
    object:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: x}
      spec: {minAvailable: 50%}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE policy v1 PodDisruptionBudget poddisruptionbudgets - v1 - x default
        seen/spec: minAvailable
        seen/status: =currentHealthy,desiredHealthy,disruptionsAllowed,expectedPods
        seen/top: apiVersion,kind,metadata,spec,status
  - name: an autoscaler in v1
    object:
      apiVersion: autoscaling/v1
      kind: HorizontalPodAutoscaler
      metadata: {name: x}
      spec: {maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE autoscaling v1 HorizontalPodAutoscaler horizontalpodautoscalers - v1 - x default
        seen/spec: maxReplicas,minReplicas,scaleTargetRef,targetCPUUtilizationPercentage
        seen/status: =currentReplicas,desiredReplicas
        seen/top: apiVersion,kind,metadata,spec,status
  - name: an autoscaler in v2
    object:
      apiVersion: autoscaling/v2
      kind: HorizontalPodAutoscaler
      metadata: {name: x}
      spec:
        maxReplicas: 3
        behavior: {scaleUp: {}}
        scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,namespace,uid
        seen/request: CREATE autoscaling v2 HorizontalPodAutoscaler horizontalpodautoscalers - v2 - x default
        seen/spec: behavior,maxReplicas,metrics,minReplicas,scaleTargetRef
        seen/status: =currentMetrics,desiredReplicas
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a RoleBinding
    object:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: x}
      roleRef: {kind: ClusterRole, name: admin}
      subjects: [{kind: User, name: u}, {kind: ServiceAccount, name: s}]
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE rbac.authorization.k8s.io v1 RoleBinding rolebindings - v1 - x default
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,roleRef,subjects
  - name: a Role
    object:
      apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: x}
      rules: [{apiGroups: ['*'], resources: ['*'], verbs: ['*']}]
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE rbac.authorization.k8s.io v1 Role roles - v1 - x default
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,rules
  - name: a StorageClass
    object:
      apiVersion: storage.k8s.io/v1
      kind: StorageClass
      metadata: {name: x}
      provisioner: a.io/b
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,uid
        seen/request: CREATE storage.k8s.io v1 StorageClass storageclasses - v1 - x -
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,provisioner,reclaimPolicy,volumeBindingMode
  - name: a CSIDriver
    object: {apiVersion: storage.k8s.io/v1, kind: CSIDriver, metadata: {name: x}, spec: {}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,uid
        seen/request: CREATE storage.k8s.io v1 CSIDriver csidrivers - v1 - x -
        seen/spec: attachRequired,fsGroupPolicy,podInfoOnMount,preventPodSchedulingIfMissing,requiresRepublish,seLinuxMount,storageCapacity,volumeLifecycleModes
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,spec
  - name: a PriorityClass
    object: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: x}, value: 1}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,uid
        seen/request: CREATE scheduling.k8s.io v1 PriorityClass priorityclasses - v1 - x -
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,preemptionPolicy,value
  - name: a webhook configuration
    object:
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata: {name: x}
      webhooks:
        - name: a.example.com
          sideEffects: None
          admissionReviewVersions: [v1]
          clientConfig: {service: {name: a, namespace: b}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,uid
        seen/request: CREATE admissionregistration.k8s.io v1 ValidatingWebhookConfiguration validatingwebhookconfigurations - v1 - x -
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,kind,metadata,webhooks
  - name: an Event
    object:
      apiVersion: v1
      kind: Event
      metadata: {name: x}
      involvedObject: {namespace: default, name: a}
      reason: r
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE  v1 Event events - v1 - x default
        seen/spec: '-'
        seen/status: '-'
        seen/top: apiVersion,eventTime,firstTimestamp,involvedObject,kind,lastTimestamp,metadata,reason,reportingComponent,reportingInstance,source
  - name: a ResourceClaim
    object:
      apiVersion: resource.k8s.io/v1
      kind: ResourceClaim
      metadata: {name: x}
      spec: {devices: {requests: [{name: a, exactly: {deviceClassName: gpu}}]}}
    expect:
      allowed: true
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,name,namespace,uid
        seen/request: CREATE resource.k8s.io v1 ResourceClaim resourceclaims - v1 - x default
        seen/spec: devices
        seen/status: '='
        seen/top: apiVersion,kind,metadata,spec,status
  - name: a CRD
    object:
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
      warnings: []
      auditAnnotations:
        seen/metadata: creationTimestamp,generation,name,uid
        seen/request: CREATE apiextensions.k8s.io v1 CustomResourceDefinition customresourcedefinitions - v1 - gadgets.example.com -
        seen/spec: conversion,group,names,scope,versions
        seen/status: =acceptedNames,conditions,storedVersions
        seen/top: apiVersion,kind,metadata,spec,status
  - name: an access review
    object:
      apiVersion: authorization.k8s.io/v1
      kind: SubjectAccessReview
      metadata: {}
      spec: {user: u, resourceAttributes: {verb: get}}
    expect: {allowed: true, warnings: []}
  - name: an update of a Service keeps its address
    oldObject:
      apiVersion: v1
      kind: Service
      metadata: {name: x}
      spec: {clusterIP: 10.96.0.50, ports: [{port: 80}]}
    object: {apiVersion: v1, kind: Service, metadata: {name: x}, spec: {ports: [{port: 81}]}}
    expect:
      allowed: true
      warnings: []
      contains: {spec: {clusterIP: 10.96.0.50, clusterIPs: [10.96.0.50], ipFamilies: [IPv4]}}
  - name: an update of a DaemonSet
    oldObject:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: x}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    object:
      apiVersion: apps/v1
      kind: DaemonSet
      metadata: {name: x}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
        minReadySeconds: 1
    expect:
      allowed: true
      warnings: []
      contains: {metadata: {annotations: {deprecated.daemonset.template.generation: '1'}, generation: 2}}
  - name: an annotation bumps the generation of a Deployment
    oldObject:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: x}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: x, annotations: {a: b}}
      spec:
        selector: {matchLabels: {a: b}}
        template: {metadata: {labels: {a: b}}, spec: {containers: [{name: app, image: 'app:1'}]}}
    expect: {allowed: true, warnings: [], contains: {metadata: {generation: 2}}}
