package kube

import (
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/registry/customresourcedefinition"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/kube-aggregator/pkg/registry/apiservice"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/mutatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/resolver"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicy"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingadmissionpolicybinding"
	"k8s.io/kubernetes/pkg/registry/admissionregistration/validatingwebhookconfiguration"
	"k8s.io/kubernetes/pkg/registry/apiserverinternal/storageversion"
	"k8s.io/kubernetes/pkg/registry/apps/controllerrevision"
	"k8s.io/kubernetes/pkg/registry/apps/daemonset"
	"k8s.io/kubernetes/pkg/registry/apps/deployment"
	"k8s.io/kubernetes/pkg/registry/apps/replicaset"
	"k8s.io/kubernetes/pkg/registry/apps/statefulset"
	"k8s.io/kubernetes/pkg/registry/autoscaling/horizontalpodautoscaler"
	"k8s.io/kubernetes/pkg/registry/batch/cronjob"
	"k8s.io/kubernetes/pkg/registry/batch/job"
	"k8s.io/kubernetes/pkg/registry/certificates/certificates"
	"k8s.io/kubernetes/pkg/registry/certificates/clustertrustbundle"
	"k8s.io/kubernetes/pkg/registry/certificates/podcertificaterequest"
	"k8s.io/kubernetes/pkg/registry/coordination/lease"
	"k8s.io/kubernetes/pkg/registry/coordination/leasecandidate"
	"k8s.io/kubernetes/pkg/registry/core/configmap"
	"k8s.io/kubernetes/pkg/registry/core/endpoint"
	"k8s.io/kubernetes/pkg/registry/core/event"
	"k8s.io/kubernetes/pkg/registry/core/limitrange"
	"k8s.io/kubernetes/pkg/registry/core/namespace"
	"k8s.io/kubernetes/pkg/registry/core/node"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolume"
	"k8s.io/kubernetes/pkg/registry/core/persistentvolumeclaim"
	"k8s.io/kubernetes/pkg/registry/core/pod"
	"k8s.io/kubernetes/pkg/registry/core/podtemplate"
	"k8s.io/kubernetes/pkg/registry/core/replicationcontroller"
	"k8s.io/kubernetes/pkg/registry/core/resourcequota"
	"k8s.io/kubernetes/pkg/registry/core/secret"
	"k8s.io/kubernetes/pkg/registry/core/service"
	"k8s.io/kubernetes/pkg/registry/core/serviceaccount"
	"k8s.io/kubernetes/pkg/registry/discovery/endpointslice"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/flowschema"
	"k8s.io/kubernetes/pkg/registry/flowcontrol/prioritylevelconfiguration"
	"k8s.io/kubernetes/pkg/registry/lifecycle/eviction"
	"k8s.io/kubernetes/pkg/registry/lifecycle/evictionrequest"
	"k8s.io/kubernetes/pkg/registry/networking/ingress"
	"k8s.io/kubernetes/pkg/registry/networking/ingressclass"
	"k8s.io/kubernetes/pkg/registry/networking/ipaddress"
	"k8s.io/kubernetes/pkg/registry/networking/networkpolicy"
	"k8s.io/kubernetes/pkg/registry/networking/servicecidr"
	"k8s.io/kubernetes/pkg/registry/node/runtimeclass"
	"k8s.io/kubernetes/pkg/registry/policy/poddisruptionbudget"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrole"
	"k8s.io/kubernetes/pkg/registry/rbac/clusterrolebinding"
	"k8s.io/kubernetes/pkg/registry/rbac/role"
	"k8s.io/kubernetes/pkg/registry/rbac/rolebinding"
	"k8s.io/kubernetes/pkg/registry/resource/deviceclass"
	"k8s.io/kubernetes/pkg/registry/resource/devicetaintrule"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaim"
	"k8s.io/kubernetes/pkg/registry/resource/resourceclaimtemplate"
	"k8s.io/kubernetes/pkg/registry/resource/resourcepoolstatusrequest"
	"k8s.io/kubernetes/pkg/registry/resource/resourceslice"
	"k8s.io/kubernetes/pkg/registry/scheduling/compositepodgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/podgroup"
	"k8s.io/kubernetes/pkg/registry/scheduling/priorityclass"
	"k8s.io/kubernetes/pkg/registry/scheduling/workload"
	"k8s.io/kubernetes/pkg/registry/storage/csidriver"
	"k8s.io/kubernetes/pkg/registry/storage/csinode"
	"k8s.io/kubernetes/pkg/registry/storage/csistoragecapacity"
	"k8s.io/kubernetes/pkg/registry/storage/storageclass"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattachment"
	"k8s.io/kubernetes/pkg/registry/storage/volumeattributesclass"
	"k8s.io/kubernetes/pkg/registry/storagemigration/storagemigration"
	"k8s.io/utils/clock"
)

// CreateStrategy returns what prepares a new object of a built-in kind. It is nil for a kind that is never stored.
func CreateStrategy(kind schema.GroupKind) rest.RESTCreateStrategy {
	strategy, _ := UpdateStrategy(kind, "").(rest.RESTCreateStrategy)
	return strategy
}

// UpdateStrategy returns what prepares an update of a built-in kind or of its subresource, or nil.
func UpdateStrategy(kind schema.GroupKind, subresource string) rest.RESTUpdateStrategy {
	if subresource == "" {
		return strategies()[kind.String()]
	}
	return strategies()[kind.String()+"/"+subresource]
}

// strategies has a row for each stored kind and each subresource that updates it.
var strategies = sync.OnceValue(func() map[string]rest.RESTUpdateStrategy {
	// With no authorizer it is never asked, but a nil one is refused.
	noResolver := resolver.ResourceResolverFunc(nil)
	claims := resourceclaim.NewStrategy(contextNamespaces{}, contextAuthorizer{})
	return map[string]rest.RESTUpdateStrategy{
		"APIService.apiregistration.k8s.io":                      apiservice.NewStrategy(nil),
		"APIService.apiregistration.k8s.io/status":               apiservice.NewStatusStrategy(nil),
		"CSIDriver.storage.k8s.io":                               csidriver.Strategy,
		"CSINode.storage.k8s.io":                                 csinode.Strategy,
		"CSINode.storage.k8s.io/status":                          csinode.StatusStrategy,
		"CSIStorageCapacity.storage.k8s.io":                      csistoragecapacity.Strategy,
		"CertificateSigningRequest.certificates.k8s.io":          certificates.Strategy,
		"CertificateSigningRequest.certificates.k8s.io/approval": certificates.ApprovalStrategy,
		"CertificateSigningRequest.certificates.k8s.io/status":   certificates.StatusStrategy,
		"ClusterRole.rbac.authorization.k8s.io":                  clusterrole.Strategy,
		"ClusterRoleBinding.rbac.authorization.k8s.io":           clusterrolebinding.Strategy,
		"ClusterTrustBundle.certificates.k8s.io":                 clustertrustbundle.Strategy,
		"CompositePodGroup.scheduling.k8s.io":                    compositepodgroup.NewStrategy(),
		"CompositePodGroup.scheduling.k8s.io/status":             compositepodgroup.NewStatusStrategy(compositepodgroup.NewStrategy()),
		"ConfigMap":               configmap.Strategy,
		"ControllerRevision.apps": controllerrevision.Strategy,
		"CronJob.batch":           cronjob.Strategy,
		"CronJob.batch/status":    cronjob.StatusStrategy,
		"CustomResourceDefinition.apiextensions.k8s.io":        customresourcedefinition.NewStrategy(nil),
		"CustomResourceDefinition.apiextensions.k8s.io/status": customresourcedefinition.NewStatusStrategy(nil),
		"DaemonSet.apps":                                              daemonset.Strategy,
		"DaemonSet.apps/status":                                       daemonset.StatusStrategy,
		"Deployment.apps":                                             deployment.Strategy,
		"Deployment.apps/status":                                      deployment.StatusStrategy,
		"DeviceClass.resource.k8s.io":                                 deviceclass.Strategy,
		"DeviceTaintRule.resource.k8s.io":                             devicetaintrule.Strategy,
		"DeviceTaintRule.resource.k8s.io/status":                      devicetaintrule.StatusStrategy,
		"EndpointSlice.discovery.k8s.io":                              endpointslice.Strategy,
		"Endpoints":                                                   endpoint.Strategy,
		"Event":                                                       event.Strategy,
		"Event.events.k8s.io":                                         event.Strategy,
		"Eviction.lifecycle.k8s.io":                                   eviction.NewStrategy(clock.RealClock{}),
		"Eviction.lifecycle.k8s.io/status":                            eviction.NewStatusStrategy(eviction.NewStrategy(clock.RealClock{})),
		"EvictionRequest.lifecycle.k8s.io":                            evictionrequest.NewStrategy(),
		"EvictionRequest.lifecycle.k8s.io/status":                     evictionrequest.NewStatusStrategy(evictionrequest.NewStrategy()),
		"FlowSchema.flowcontrol.apiserver.k8s.io":                     flowschema.Strategy,
		"FlowSchema.flowcontrol.apiserver.k8s.io/status":              flowschema.StatusStrategy,
		"HorizontalPodAutoscaler.autoscaling":                         horizontalpodautoscaler.Strategy,
		"HorizontalPodAutoscaler.autoscaling/status":                  horizontalpodautoscaler.StatusStrategy,
		"IPAddress.networking.k8s.io":                                 ipaddress.Strategy,
		"Ingress.networking.k8s.io":                                   ingress.Strategy,
		"Ingress.networking.k8s.io/status":                            ingress.StatusStrategy,
		"IngressClass.networking.k8s.io":                              ingressclass.Strategy,
		"Job.batch":                                                   job.Strategy,
		"Job.batch/status":                                            job.StatusStrategy,
		"Lease.coordination.k8s.io":                                   lease.Strategy,
		"LeaseCandidate.coordination.k8s.io":                          leasecandidate.Strategy,
		"LimitRange":                                                  limitrange.Strategy,
		"MutatingAdmissionPolicy.admissionregistration.k8s.io":        mutatingadmissionpolicy.NewStrategy(nil, noResolver),
		"MutatingAdmissionPolicyBinding.admissionregistration.k8s.io": mutatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver),
		"MutatingWebhookConfiguration.admissionregistration.k8s.io":   mutatingwebhookconfiguration.Strategy,
		"Namespace":                       namespace.Strategy,
		"Namespace/finalize":              namespace.FinalizeStrategy,
		"Namespace/status":                namespace.StatusStrategy,
		"NetworkPolicy.networking.k8s.io": networkpolicy.Strategy,
		"Node":                            node.Strategy,
		"Node/status":                     node.StatusStrategy,
		"PersistentVolume":                persistentvolume.Strategy,
		"PersistentVolume/status":         persistentvolume.StatusStrategy,
		"PersistentVolumeClaim":           persistentvolumeclaim.Strategy,
		"PersistentVolumeClaim/status":    persistentvolumeclaim.StatusStrategy,
		"Pod":                             pod.Strategy,
		"Pod/ephemeralcontainers":         pod.EphemeralContainersStrategy,
		"Pod/resize":                      pod.ResizeStrategy,
		"Pod/status":                      pod.StatusStrategy,
		"PodCertificateRequest.certificates.k8s.io": podcertificaterequest.NewStrategy(),
		"PodCertificateRequest.certificates.k8s.io/status": podcertificaterequest.NewStatusStrategy(
			podcertificaterequest.NewStrategy(), contextAuthorizer{}, clock.RealClock{}),
		"PodDisruptionBudget.policy":                                     poddisruptionbudget.Strategy,
		"PodDisruptionBudget.policy/status":                              poddisruptionbudget.StatusStrategy,
		"PodGroup.scheduling.k8s.io":                                     podgroup.NewStrategy(),
		"PodGroup.scheduling.k8s.io/status":                              podgroup.NewStatusStrategy(podgroup.NewStrategy()),
		"PodTemplate":                                                    podtemplate.Strategy,
		"PriorityClass.scheduling.k8s.io":                                priorityclass.Strategy,
		"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io":        prioritylevelconfiguration.Strategy,
		"PriorityLevelConfiguration.flowcontrol.apiserver.k8s.io/status": prioritylevelconfiguration.StatusStrategy,
		"ReplicaSet.apps":                                                replicaset.Strategy,
		"ReplicaSet.apps/status":                                         replicaset.StatusStrategy,
		"ReplicationController":                                          replicationcontroller.Strategy,
		"ReplicationController/status":                                   replicationcontroller.StatusStrategy,
		"ResourceClaim.resource.k8s.io":                                  claims,
		"ResourceClaim.resource.k8s.io/status":                           resourceclaim.NewStatusStrategy(claims),
		"ResourceClaimTemplate.resource.k8s.io":                          resourceclaimtemplate.NewStrategy(contextNamespaces{}),
		"ResourcePoolStatusRequest.resource.k8s.io":                      resourcepoolstatusrequest.Strategy,
		"ResourcePoolStatusRequest.resource.k8s.io/status":               resourcepoolstatusrequest.StatusStrategy,
		"ResourceQuota":                                                  resourcequota.Strategy,
		"ResourceQuota/status":                                           resourcequota.StatusStrategy,
		"ResourceSlice.resource.k8s.io":                                  resourceslice.Strategy,
		"Role.rbac.authorization.k8s.io":                                 role.Strategy,
		"RoleBinding.rbac.authorization.k8s.io":                          rolebinding.Strategy,
		"RuntimeClass.node.k8s.io":                                       runtimeclass.Strategy,
		"Secret":                                                         secret.Strategy,
		"Service":                                                        service.Strategy,
		"Service/status":                                                 service.StatusStrategy,
		"ServiceAccount":                                                 serviceaccount.Strategy,
		"ServiceCIDR.networking.k8s.io":                                  servicecidr.Strategy,
		"ServiceCIDR.networking.k8s.io/status":                           servicecidr.StatusStrategy,
		"StatefulSet.apps":                                               statefulset.Strategy,
		"StatefulSet.apps/status":                                        statefulset.StatusStrategy,
		"StorageClass.storage.k8s.io":                                    storageclass.Strategy,
		"StorageVersion.internal.apiserver.k8s.io":                       storageversion.Strategy,
		"StorageVersion.internal.apiserver.k8s.io/status":                storageversion.StatusStrategy,
		"StorageVersionMigration.storagemigration.k8s.io":                storagemigration.Strategy,
		"StorageVersionMigration.storagemigration.k8s.io/status":         storagemigration.StatusStrategy,
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io":         validatingadmissionpolicy.NewStrategy(nil, noResolver),
		"ValidatingAdmissionPolicy.admissionregistration.k8s.io/status": validatingadmissionpolicy.NewStatusStrategy(
			validatingadmissionpolicy.NewStrategy(nil, noResolver)),
		"ValidatingAdmissionPolicyBinding.admissionregistration.k8s.io": validatingadmissionpolicybinding.NewStrategy(nil, nil, noResolver),
		"ValidatingWebhookConfiguration.admissionregistration.k8s.io":   validatingwebhookconfiguration.Strategy,
		"VolumeAttachment.storage.k8s.io":                               volumeattachment.Strategy,
		"VolumeAttachment.storage.k8s.io/status":                        volumeattachment.StatusStrategy,
		"VolumeAttributesClass.storage.k8s.io":                          volumeattributesclass.Strategy,
		"Workload.scheduling.k8s.io":                                    workload.Strategy,
	}
})
