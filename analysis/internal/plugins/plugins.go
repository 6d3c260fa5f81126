// Package plugins runs the admission plugins that an API server has by default, on upstream's own code and with no server.
//
// They read a Cluster in place of informers and a client. Nothing is built until a request needs them.
package plugins

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/initializer"
	"k8s.io/apiserver/pkg/admission/plugin/namespace/lifecycle"
	"k8s.io/apiserver/pkg/admission/plugin/resourcequota"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/util/compatibility"
	"k8s.io/apiserver/pkg/util/feature"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/approval"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/ctbattest"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/signing"
	"k8s.io/kubernetes/plugin/pkg/admission/certificates/subjectrestriction"
	"k8s.io/kubernetes/plugin/pkg/admission/defaulttolerationseconds"
	"k8s.io/kubernetes/plugin/pkg/admission/limitranger"
	"k8s.io/kubernetes/plugin/pkg/admission/network/defaultingressclass"
	"k8s.io/kubernetes/plugin/pkg/admission/nodedeclaredfeatures"
	"k8s.io/kubernetes/plugin/pkg/admission/nodetaint"
	"k8s.io/kubernetes/plugin/pkg/admission/podresize"
	"k8s.io/kubernetes/plugin/pkg/admission/podtopologylabels"
	"k8s.io/kubernetes/plugin/pkg/admission/priority"
	"k8s.io/kubernetes/plugin/pkg/admission/runtimeclass"
	"k8s.io/kubernetes/plugin/pkg/admission/scheduling/podgroupprotection"
	"k8s.io/kubernetes/plugin/pkg/admission/security/podsecurity"
	"k8s.io/kubernetes/plugin/pkg/admission/serviceaccount"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/persistentvolume/resize"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageclass/setdefault"
	"k8s.io/kubernetes/plugin/pkg/admission/storage/storageobjectinuseprotection"
	securityapi "k8s.io/pod-security-admission/api"
)

// beforePolicies are in the server's order.
var beforePolicies = []struct {
	name     string
	register func(*admission.Plugins)
}{
	{lifecycle.PluginName, lifecycle.Register},
	{limitranger.PluginName, limitranger.Register},
	{serviceaccount.PluginName, serviceaccount.Register},
	{nodetaint.PluginName, nodetaint.Register},
	{podsecurity.PluginName, podsecurity.Register},
	{priority.PluginName, priority.Register},
	{defaulttolerationseconds.PluginName, defaulttolerationseconds.Register},
	{setdefault.PluginName, setdefault.Register},
	{storageobjectinuseprotection.PluginName, storageobjectinuseprotection.Register},
	{podgroupprotection.PluginName, podgroupprotection.Register},
	{resize.PluginName, resize.Register},
	{runtimeclass.PluginName, runtimeclass.Register},
	{approval.PluginName, approval.Register},
	{signing.PluginName, signing.Register},
	{ctbattest.PluginName, ctbattest.Register},
	{subjectrestriction.PluginName, subjectrestriction.Register},
	{defaultingressclass.PluginName, defaultingressclass.Register},
	{podtopologylabels.PluginName, podtopologylabels.Register},
	{nodedeclaredfeatures.PluginName, nodedeclaredfeatures.Register},
	{podresize.PluginName, podresize.Register},
}

// ViolationsAnnotation is the one audit annotation of a plugin that tells of a fault. The others are on every Pod.
const ViolationsAnnotation = securityapi.AuditAnnotationPrefix + securityapi.AuditViolationsAnnotationKey

// Names lists the plugins in their order.
func Names() (names []string) {
	for _, plugin := range beforePolicies {
		names = append(names, plugin.name)
	}
	return append(names, resourcequota.PluginName)
}

// A Cluster is what plugins read. Its objects are in the version that is asked for, and are never changed.
type Cluster interface {
	authorizer.UnconditionalAuthorizer
	// Get gives nil if there is no such object.
	Get(kind schema.GroupVersionKind, namespace, name string) runtime.Object
	// List gives the objects of a namespace, or of all for "", by name.
	List(kind schema.GroupVersionKind, namespace string) []runtime.Object
	// Lacks is told of an object that a plugin has asked for in vain.
	Lacks(kind schema.GroupVersionKind, name string)
}

// A Plugin is a step of admission. It may mutate, validate or do both.
type Plugin struct {
	admission.Interface
	Name string
}

// A Chain has the plugins for one request at a time.
type Chain struct {
	BeforePolicies, AfterPolicies []Plugin

	store *store
}

// A plugin is tied for good to what it reads, and building them all takes longer than a request. So chains are used again.
var idle sync.Pool

// Acquire gives a chain that reads the cluster until it is released.
func Acquire(cluster Cluster) (*Chain, error) {
	chain, _ := idle.Get().(*Chain)
	if chain == nil {
		var err error
		if chain, err = newChain(); err != nil {
			return nil, fmt.Errorf("a bug in preadmit, which is worth reporting: %w", err)
		}
	}
	chain.store.cluster = cluster
	return chain, nil
}

// Release ends the use of a chain.
func (c *Chain) Release() {
	c.store.cluster = nil
	idle.Put(c)
}

func newChain() (*Chain, error) {
	chain := &Chain{store: &store{}}
	authorize := authorizer.AuthorizerFunc(func(ctx context.Context, a authorizer.Attributes) (authorizer.Decision, string, error) {
		return chain.store.cluster.Authorize(ctx, a)
	})
	registry, setup := admission.NewPlugins(), initializer.New(client{store: chain.store}, nil, informerFactory{store: chain.store},
		authorize, feature.DefaultFeatureGate, compatibility.DefaultBuildEffectiveVersion(), nil, nil)
	for _, known := range beforePolicies {
		known.register(registry)
		plugin, err := registry.InitPlugin(known.name, nil, setup)
		if err != nil {
			return nil, err
		}
		if accounts, ok := plugin.(*serviceaccount.Plugin); ok {
			plugin = fixedTokenName{accounts}
		}
		chain.BeforePolicies = append(chain.BeforePolicies, Plugin{plugin, known.name})
	}
	chain.AfterPolicies = []Plugin{{newQuota(chain.store), resourcequota.PluginName}}
	return chain, nil
}
