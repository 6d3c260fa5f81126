# Small valid values for parts of built-in objects, where a schema does not say what is valid.
# A key is the last step of a path, with or without the name of the type that holds it, or the name of a type.
containers[]: {name: app, image: &image "registry.example.com/app:1.0"}
initContainers[]: {name: init, image: *image}
ephemeralContainers[]: {name: debug, image: *image}
image: *image
PodSpec: {containers: [{name: app, image: *image}]}
Probe: {tcpSocket: {port: 8080}}
LifecycleHandler: {exec: {command: [sh]}}
ExecAction: {command: [sh]}
command[]: sh
ContainerPort: {containerPort: 8080}
ServicePort: {name: web, port: 8080}
port: 8080
hostPort: 8080
targetPort: 8080
nodePort: 30080
EnvVar: {name: EXAMPLE}
EnvVarSource: {fieldRef: {fieldPath: metadata.name}}
EnvFromSource: {configMapRef: {name: example}}
ConfigMapEnvSource: &named {name: example}
SecretEnvSource: *named
ConfigMapVolumeSource: *named
ConfigMapProjection: *named
SecretProjection: *named
LocalObjectReference: *named
ConfigMapKeySelector: &key {name: example, key: key}
SecretKeySelector: *key
SecretVolumeSource: {secretName: example}
Volume: {name: data}
VolumeMount: {name: data, mountPath: /data}
CSIVolumeSource: {driver: csi.example.com}
NFSVolumeSource: {server: nfs.example.com, path: /data}
HostPathVolumeSource: {path: /data}
PersistentVolumeClaimSpec: &claim {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
EphemeralVolumeSource: {volumeClaimTemplate: {spec: *claim}}
path: /data
SeccompProfile: &profile {type: RuntimeDefault}
AppArmorProfile: *profile
Capabilities.add[]: CHOWN
Capabilities.drop[]: KILL
Sysctl: {name: kernel.shm_rmid_forced, value: "1"}
runAsUser: 1000
runAsGroup: 1000
fsGroup: 1000
Toleration: {key: example, operator: Exists}
Taint: {key: example, effect: NoSchedule}
HostAlias: {ip: 192.0.2.1}
LabelSelector: {matchLabels: {app: example}}
LabelSelectorRequirement: &requirement {key: app, operator: In, values: [example]}
NodeSelectorRequirement: *requirement
TopologySpreadConstraint: {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule}
PodAffinityTerm: {topologyKey: kubernetes.io/hostname}
OwnerReference: {apiVersion: apps/v1, kind: ReplicaSet, name: example, uid: 00000000-0000-4000-8000-000000000000}
finalizers[]: example.com/example
PolicyRule: {apiGroups: [""], resources: [configmaps], verbs: [get]}
Subject: {kind: Group, name: example}
externalIPs[]: 192.0.2.1
loadBalancerSourceRanges[]: 192.0.2.0/24
cidr: 192.0.2.0/24
host: example.com
hosts[]: example.com
externalName: example.com
HTTPIngressPath: {path: /, pathType: Prefix, backend: &backend {service: {name: example, port: {number: 80}}}}
IngressBackend: *backend
IngressTLS: {hosts: [example.com]}
MicroTime: "2030-01-01T00:00:00.000000Z"
