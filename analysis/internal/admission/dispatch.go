package admission

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	listers "k8s.io/client-go/listers/core/v1"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
)

// exempt reports whether the resource is hidden from every policy.
func (x *exchange) exempt() bool {
	return model.Exempts(kinds.Kind(x.main.kind.GroupKind()), x.main.resource.GroupResource())
}

func (x *exchange) runValidatingPolicies(ctx context.Context, attributes admission.Attributes) error {
	if len(x.hooks.validating) == 0 || x.exempt() {
		return nil
	}
	matcher := generic.NewPolicyMatcher(x.matcher())
	matched, err := x.plan(x.hooks.validating, matcher, attributes)
	if err != nil {
		return err
	}
	hooks := upstreamHooks[*validating.Policy, *validating.PolicyBinding](matched,
		func(p *compiledPolicy) validating.Validator { return p.validator })
	return validating.NewDispatcher(clusterAuthorizer{x.cluster}, matcher).Dispatch(ctx, attributes, x.endpoint.interfaces(), hooks)
}

// mutateWrite is mutate for a create or an update, whose handlers drop repeated owner references before and after.
func (x *exchange) mutateWrite(ctx context.Context, object, old, options runtime.Object) error {
	x.dropRepeatedOwners(object, "")
	if err := x.manageFields(object, old); err != nil {
		return inField("object", err)
	}
	if err := x.mutate(ctx, object, old, options); err != nil {
		return err
	}
	x.dropRepeatedOwners(object, " after mutating admission happens")
	return nil
}

func (x *exchange) dropRepeatedOwners(object runtime.Object, when string) {
	var kept []metav1.OwnerReference
	var repeated []string
	for _, owner := range metadataOf(object).GetOwnerReferences() {
		if slices.ContainsFunc(kept, func(other metav1.OwnerReference) bool { return equality.Semantic.DeepEqual(other, owner) }) {
			repeated = append(repeated, string(owner.UID))
		} else {
			kept = append(kept, owner)
		}
	}
	if len(repeated) > 0 {
		metadataOf(object).SetOwnerReferences(kept)
		x.warnings.AddWarning("", ".metadata.ownerReferences contains duplicate entries"+when+
			"; API server dedups owner references in 1.20+, and may reject such requests as early as 1.24; please fix your requests; "+
			"duplicate UID(s) observed: "+strings.Join(repeated, ", "))
	}
}

func (x *exchange) runMutatingPolicies(ctx context.Context, attributes admission.Attributes) error {
	if len(x.hooks.mutating) == 0 || x.exempt() || x.Operation == Delete || x.purpose == normalizing {
		return nil
	}
	matcher := x.matcher()
	matched, err := x.plan(x.hooks.mutating, generic.NewPolicyMatcher(matcher), attributes)
	if err != nil {
		return err
	}
	hooks := upstreamHooks[*mutating.Policy, *mutating.PolicyBinding](matched,
		func(p *compiledPolicy) mutating.PolicyEvaluator { return p.mutator })
	earlier := len(x.changes)
	err = mutating.NewDispatcher(clusterAuthorizer{x.cluster}, matcher, typeConverters{x.endpoint.codec}).
		Dispatch(ctx, attributes, x.endpoint.interfaces(), hooks)
	if err == nil && len(x.changes) > earlier {
		// Of the versions in which policies saw the object, the dispatcher keeps only the last.
		x.changes[len(x.changes)-1].After, err = x.endpoint.encode(attributes.GetObject())
	}
	return err
}

func upstreamHooks[P, B runtime.Object, E generic.Evaluator](hooks []*hook,
	evaluator func(*compiledPolicy) E) []generic.PolicyHook[P, B, E] {
	converted := make([]generic.PolicyHook[P, B, E], len(hooks))
	for i, h := range hooks {
		converted[i] = generic.PolicyHook[P, B, E]{Policy: h.policy.object.(P), Evaluator: evaluator(h.policy)}
		for _, b := range h.bindings {
			converted[i].Bindings = append(converted[i].Bindings, b.binding.object.(B))
		}
		if h.params != nil {
			converted[i].ParamInformer, converted[i].ParamScope = h.params.informer, h.params.scope
			converted[i].ConfigurationError = h.params.unknown
		}
	}
	return converted
}

// matcher needs no client, since every namespace is found.
func (x *exchange) matcher() *matching.Matcher {
	return matching.NewMatcher(namespaceLister{exchange: x}, nil)
}

type namespaceLister struct {
	listers.NamespaceLister // only Get is called
	*exchange
}

func (l namespaceLister) Get(name string) (*corev1.Namespace, error) {
	if l.main.kind == namespaceKind && l.stored != nil {
		return asListed(l.stored)
	}
	return l.cluster.namespaceNamed(name)
}

type typeConverters struct{ codec codec }

func (typeConverters) Run(context.Context) {}

func (t typeConverters) GetTypeConverter(kind schema.GroupVersionKind) managedfields.TypeConverter {
	return lazyTypeConverter{t.codec, kind}
}

// A lazyTypeConverter spares JSON patches the building of one: the dispatcher asks for it, and they never use it.
type lazyTypeConverter struct {
	codec codec
	kind  schema.GroupVersionKind
}

func (l lazyTypeConverter) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	converter, err := l.codec.typeConverter(l.kind)
	if err != nil {
		return nil, err
	}
	converted, err := converter.ObjectToTyped(object, options...)
	if loose, ok := object.(*unstructured.Unstructured); ok && err != nil {
		return nil, firstMisfit(converter, loose, options)
	}
	return converted, err
}

func (l lazyTypeConverter) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	converter, err := l.codec.typeConverter(l.kind)
	if err != nil {
		return nil, err
	}
	return converter.TypedToObject(value)
}
