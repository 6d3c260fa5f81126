# What an object of each built-in kind needs besides its name to pass the API server's own validation,
# which no schema states. A kind that is not listed gets the fields that its schema requires.
Pod:
  spec: &pod
    containers: &containers
      - {name: app, image: "registry.example.com/app:1.0"}
PodTemplate:
  template: &template
    metadata: {labels: &labels {app: example}}
    spec: *pod
Deployment: &workload
  spec:
    selector: &selector {matchLabels: *labels}
    template: *template
ReplicaSet: *workload
DaemonSet: *workload
StatefulSet: *workload
ReplicationController:
  spec: {selector: *labels, template: *template}
Job: &job
  spec:
    template:
      spec: {restartPolicy: Never, containers: *containers}
CronJob:
  spec: {schedule: "0 * * * *", jobTemplate: *job}
Service:
  spec: {selector: *labels, ports: [{port: 80}]}
ConfigMap:
  data: {key: value}
Secret:
  stringData: {key: value}
Namespace: {}
ServiceAccount: {}
PersistentVolumeClaim:
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
PersistentVolume:
  spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: csi.example.com, volumeHandle: example}}
StorageClass:
  provisioner: csi.example.com
Ingress:
  spec:
    rules:
      - host: example.com
        http:
          paths:
            - {path: /, pathType: Prefix, backend: {service: {name: example, port: {number: 80}}}}
IngressClass:
  spec: {controller: example.com/ingress}
NetworkPolicy:
  spec: {podSelector: *selector}
EndpointSlice:
  addressType: IPv4
  endpoints: [{addresses: [192.0.2.1]}]
HorizontalPodAutoscaler:
  spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: example}, maxReplicas: 2}
PodDisruptionBudget:
  spec: {maxUnavailable: 1, selector: *selector}
Role: &role
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
ClusterRole: *role
RoleBinding: &binding
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
  subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: example}]
ClusterRoleBinding: *binding
PriorityClass:
  value: 1000
RuntimeClass:
  handler: runc
CustomResourceDefinition:
  metadata: {name: examples.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Example, plural: examples}
    versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]

# What clients send to subresources.
Scale:
  spec: {replicas: 1}
Binding:
  target: {kind: Node, name: example}
TokenRequest:
  spec: {audiences: [example]}
PodExecOptions: {command: [sh], container: app, stdout: true}
PodAttachOptions: {container: app, stdout: true}
PodPortForwardOptions: {ports: [80]}
