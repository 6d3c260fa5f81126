package admission

import (
	"fmt"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/secret"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A visit is a policy's turn at a request, through one binding and with one param.
type visit struct {
	hook    *hook
	binding *entry // nil if the policy itself did not match, or is misconfigured
	param   runtime.Object
	again   bool // in the round of reinvocation
	// These are set for an engine's policy.
	isCopy, isMatched bool

	skip        *Exclusion // only when tracing
	advice      string
	ran         bool // got past its match conditions
	evaluations []Evaluation
	findings    []finding
	secrets     secret.Scope
}

// A finding is a false rule or a failure, and what comes of it.
type finding struct {
	Cause
	failed                 bool
	refuses, warns, audits bool
}

// plan matches the policies as the dispatcher is about to, with the same calls. The dispatcher tells
// neither what it skips, nor the errors that it ignores, nor the binding for which it runs a policy.
// plan queues the visits that it will make, and returns the policies worth giving it.
func (x *exchange) plan(hooks []*hook, matcher generic.PolicyMatcher, attributes admission.Attributes) ([]*hook, error) {
	var relevant []*hook
	x.waiting = nil
	interfaces := x.endpoint.interfaces()
	for _, h := range hooks {
		matches, _, kind, err := matcher.DefinitionMatches(attributes, interfaces, h.policy)
		if err == nil && !matches {
			x.skipUnmatched(h, nil, attributes)
			continue
		}
		relevant = append(relevant, h)
		source := ptr.Deref(h.params, paramSource{})
		switch {
		case err != nil:
			x.visit(h, nil, attributes).misconfigured(h.Origin.Nearest("spec", "matchConstraints"), "policy", err)
			continue
		case source.unknown != nil:
			v := x.visit(h, nil, attributes)
			v.misconfigured(h.Origin.Nearest("spec", "paramKind"), "policy", source.unknown)
			v.advice = "add the CRD of that kind, or an object of it, to the cluster"
			continue
		}
		for _, b := range h.bindings {
			matches, err := matcher.BindingMatches(attributes, interfaces, b.binding)
			switch {
			case err != nil:
				x.visit(h, b, attributes).misconfigured(b.Origin.Nearest("spec", "matchResources"), "binding", err)
			case !matches:
				x.skipUnmatched(h, b, attributes)
			case source.invalid != nil:
				return nil, source.invalid
			case kind != x.endpoint.kind && x.endpoint.definition.convertsByWebhook():
				return nil, needsWebhook(x.endpoint.definition, x.endpoint.kind, kind)
			default:
				x.planParams(h, b, source, attributes)
			}
		}
	}
	return relevant, nil
}

func (x *exchange) planParams(h *hook, b *entry, source paramSource, attributes admission.Attributes) {
	params, err := generic.CollectParams(h.policy.GetParamKind(), source.informer, source.scope,
		b.binding.GetParamRef(), attributes.GetNamespace(), nil, nil)
	if err != nil {
		v := x.visit(h, b, attributes)
		v.misconfigured(b.Origin.Nearest("spec", "paramRef"), "binding", err)
		if x.purpose == tracing && strings.Contains(err.Error(), "no params found") {
			v.advice = x.missingParams(h, b, attributes)
		}
	} else if len(params) == 0 {
		x.skipWithoutParams(h, b, attributes)
	}
	for _, param := range params {
		v := x.visit(h, b, attributes)
		v.param, x.waiting = param, append(x.waiting, v)
	}
}

func (x *exchange) visit(h *hook, b *entry, attributes admission.Attributes) *visit {
	v := &visit{hook: h, binding: b, again: attributes.GetReinvocationContext().IsReinvoke()}
	x.visits = append(x.visits, v)
	return v
}

// advance is called as the dispatcher starts on its next visit.
func (x *exchange) advance() *visit {
	x.current, x.waiting = x.waiting[0], x.waiting[1:]
	return x.current
}

func (v *visit) by() By {
	if v.binding == nil {
		return By{Policy: v.hook.name}
	}
	return By{Policy: v.hook.name, Binding: v.binding.name}
}

// evaluationOf finds the last run of an expression, or gives nil.
func (v *visit) evaluationOf(node *source.Node) *Evaluation {
	for i := range slices.Backward(v.evaluations) {
		if v.evaluations[i].Node == node {
			return &v.evaluations[i]
		}
	}
	return nil
}

func (v *visit) failsClosed() bool {
	return ptr.Deref(v.hook.policy.GetFailurePolicy(), v1.Fail) == v1.Fail
}

func (v *visit) misconfigured(at *source.Node, what string, err error) {
	v.fail(at, fmt.Sprintf("failed to configure %s: %v", what, err))
}

// fail notes a failure that refuses the request, whatever the binding's actions, unless failurePolicy ignores it.
func (v *visit) fail(at *source.Node, message string) {
	v.findings = append(v.findings, finding{Cause: Cause{By: v.by(), Rule: at, Message: message}, failed: true, refuses: v.failsClosed()})
}
