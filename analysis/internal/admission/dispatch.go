package admission

import (
	"context"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/matching"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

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
