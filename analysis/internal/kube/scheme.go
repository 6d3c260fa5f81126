// Package kube gives the API server's own handling of built-in kinds: decoding, defaults,
// conversion, strategies, and the validation of policies, bindings and CRDs.
package kube

import (
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/klog/v2"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kubernetes/pkg/api/legacyscheme"
	"k8s.io/kubernetes/pkg/apis/admissionregistration"
	admissionregistrationv1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1"
	admissionregistrationv1alpha1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1alpha1"
	admissionregistrationv1beta1 "k8s.io/kubernetes/pkg/apis/admissionregistration/v1beta1"
	"k8s.io/kubernetes/pkg/apis/apiserverinternal"
	apiserverinternalv1alpha1 "k8s.io/kubernetes/pkg/apis/apiserverinternal/v1alpha1"
	"k8s.io/kubernetes/pkg/apis/apps"
	appsv1 "k8s.io/kubernetes/pkg/apis/apps/v1"
	"k8s.io/kubernetes/pkg/apis/authentication"
	authenticationv1 "k8s.io/kubernetes/pkg/apis/authentication/v1"
	"k8s.io/kubernetes/pkg/apis/authorization"
	authorizationv1 "k8s.io/kubernetes/pkg/apis/authorization/v1"
	"k8s.io/kubernetes/pkg/apis/autoscaling"
	autoscalingv1 "k8s.io/kubernetes/pkg/apis/autoscaling/v1"
	autoscalingv2 "k8s.io/kubernetes/pkg/apis/autoscaling/v2"
	"k8s.io/kubernetes/pkg/apis/batch"
	batchv1 "k8s.io/kubernetes/pkg/apis/batch/v1"
	"k8s.io/kubernetes/pkg/apis/certificates"
	certificatesv1 "k8s.io/kubernetes/pkg/apis/certificates/v1"
	certificatesv1beta1 "k8s.io/kubernetes/pkg/apis/certificates/v1beta1"
	"k8s.io/kubernetes/pkg/apis/coordination"
	coordinationv1 "k8s.io/kubernetes/pkg/apis/coordination/v1"
	coordinationv1alpha2 "k8s.io/kubernetes/pkg/apis/coordination/v1alpha2"
	coordinationv1beta1 "k8s.io/kubernetes/pkg/apis/coordination/v1beta1"
	_ "k8s.io/kubernetes/pkg/apis/core/install" // fills legacyscheme
	"k8s.io/kubernetes/pkg/apis/discovery"
	discoveryv1 "k8s.io/kubernetes/pkg/apis/discovery/v1"
	"k8s.io/kubernetes/pkg/apis/events"
	eventsv1 "k8s.io/kubernetes/pkg/apis/events/v1"
	"k8s.io/kubernetes/pkg/apis/flowcontrol"
	flowcontrolv1 "k8s.io/kubernetes/pkg/apis/flowcontrol/v1"
	"k8s.io/kubernetes/pkg/apis/lifecycle"
	lifecyclev1alpha1 "k8s.io/kubernetes/pkg/apis/lifecycle/v1alpha1"
	"k8s.io/kubernetes/pkg/apis/networking"
	networkingv1 "k8s.io/kubernetes/pkg/apis/networking/v1"
	"k8s.io/kubernetes/pkg/apis/node"
	nodev1 "k8s.io/kubernetes/pkg/apis/node/v1"
	"k8s.io/kubernetes/pkg/apis/policy"
	policyv1 "k8s.io/kubernetes/pkg/apis/policy/v1"
	policyv1beta1 "k8s.io/kubernetes/pkg/apis/policy/v1beta1"
	"k8s.io/kubernetes/pkg/apis/rbac"
	rbacv1 "k8s.io/kubernetes/pkg/apis/rbac/v1"
	"k8s.io/kubernetes/pkg/apis/resource"
	resourcev1 "k8s.io/kubernetes/pkg/apis/resource/v1"
	resourcev1alpha3 "k8s.io/kubernetes/pkg/apis/resource/v1alpha3"
	resourcev1beta1 "k8s.io/kubernetes/pkg/apis/resource/v1beta1"
	resourcev1beta2 "k8s.io/kubernetes/pkg/apis/resource/v1beta2"
	"k8s.io/kubernetes/pkg/apis/scheduling"
	schedulingv1 "k8s.io/kubernetes/pkg/apis/scheduling/v1"
	schedulingv1alpha3 "k8s.io/kubernetes/pkg/apis/scheduling/v1alpha3"
	schedulingv1beta1 "k8s.io/kubernetes/pkg/apis/scheduling/v1beta1"
	"k8s.io/kubernetes/pkg/apis/storage"
	storagev1 "k8s.io/kubernetes/pkg/apis/storage/v1"
	"k8s.io/kubernetes/pkg/apis/storagemigration"
	storagemigrationv1 "k8s.io/kubernetes/pkg/apis/storagemigration/v1"
	storagemigrationv1beta1 "k8s.io/kubernetes/pkg/apis/storagemigration/v1beta1"
)

// The server's code logs what it also returns, and our standard error is not its log.
func init() { klog.SetLogger(logr.Discard()) }

// Scheme returns the scheme that holds a built-in API group, or nil.
// Each group has its own, so that a run registers only the groups that it meets.
func Scheme(group string) *runtime.Scheme {
	if scheme, ok := schemes[group]; ok {
		return scheme()
	}
	return nil
}

var schemes = map[string]func() *runtime.Scheme{
	"":                       coreScheme,
	"events.k8s.io":          coreScheme,
	"apiextensions.k8s.io":   lazyScheme(apiextensions.AddToScheme, apiextensionsv1.AddToScheme),
	"apiregistration.k8s.io": lazyScheme(apiregistration.AddToScheme, apiregistrationv1.AddToScheme),
	"admissionregistration.k8s.io": lazyScheme(admissionregistration.AddToScheme, admissionregistrationv1.AddToScheme,
		admissionregistrationv1beta1.AddToScheme, admissionregistrationv1alpha1.AddToScheme),
	"apps":                  lazyScheme(apps.AddToScheme, appsv1.AddToScheme),
	"authentication.k8s.io": lazyScheme(authentication.AddToScheme, authenticationv1.AddToScheme),
	"authorization.k8s.io":  lazyScheme(authorization.AddToScheme, authorizationv1.AddToScheme),
	"autoscaling":           lazyScheme(autoscaling.AddToScheme, autoscalingv1.AddToScheme, autoscalingv2.AddToScheme),
	"batch":                 lazyScheme(batch.AddToScheme, batchv1.AddToScheme),
	"certificates.k8s.io":   lazyScheme(certificates.AddToScheme, certificatesv1.AddToScheme, certificatesv1beta1.AddToScheme),
	"coordination.k8s.io": lazyScheme(coordination.AddToScheme, coordinationv1.AddToScheme,
		coordinationv1beta1.AddToScheme, coordinationv1alpha2.AddToScheme),
	"discovery.k8s.io":             lazyScheme(discovery.AddToScheme, discoveryv1.AddToScheme),
	"flowcontrol.apiserver.k8s.io": lazyScheme(flowcontrol.AddToScheme, flowcontrolv1.AddToScheme),
	"internal.apiserver.k8s.io":    lazyScheme(apiserverinternal.AddToScheme, apiserverinternalv1alpha1.AddToScheme),
	"lifecycle.k8s.io":             lazyScheme(lifecycle.AddToScheme, lifecyclev1alpha1.AddToScheme),
	"networking.k8s.io":            lazyScheme(networking.AddToScheme, networkingv1.AddToScheme),
	"node.k8s.io":                  lazyScheme(node.AddToScheme, nodev1.AddToScheme),
	"policy":                       lazyScheme(policy.AddToScheme, policyv1.AddToScheme, policyv1beta1.AddToScheme),
	"rbac.authorization.k8s.io":    lazyScheme(rbac.AddToScheme, rbacv1.AddToScheme),
	"resource.k8s.io": lazyScheme(resource.AddToScheme, resourcev1.AddToScheme, resourcev1beta2.AddToScheme,
		resourcev1beta1.AddToScheme, resourcev1alpha3.AddToScheme),
	"scheduling.k8s.io": lazyScheme(scheduling.AddToScheme, schedulingv1.AddToScheme,
		schedulingv1beta1.AddToScheme, schedulingv1alpha3.AddToScheme),
	"storage.k8s.io": lazyScheme(storage.AddToScheme, storagev1.AddToScheme),
	"storagemigration.k8s.io": lazyScheme(storagemigration.AddToScheme,
		storagemigrationv1.AddToScheme, storagemigrationv1beta1.AddToScheme),
}

// The two kinds of Event convert to each other, so their groups share a scheme.
var coreScheme = sync.OnceValue(func() *runtime.Scheme {
	return register(legacyscheme.Scheme, events.AddToScheme, eventsv1.AddToScheme)
})

func lazyScheme(versions ...func(*runtime.Scheme) error) func() *runtime.Scheme {
	return sync.OnceValue(func() *runtime.Scheme { return register(runtime.NewScheme(), versions...) })
}

func register(scheme *runtime.Scheme, versions ...func(*runtime.Scheme) error) *runtime.Scheme {
	for _, add := range versions {
		utilruntime.Must(add(scheme))
	}
	return scheme
}
