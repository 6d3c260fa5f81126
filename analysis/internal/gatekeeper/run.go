package gatekeeper

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// presets come before the author's variables.
var presets = []v1.Variable{
	{Name: policy.AnyObject, Expression: "object != null ? object : oldObject"},
	{Name: policy.Parameters, Expression: "has(params.spec) && has(params.spec.parameters) ? params.spec.parameters : null"},
}

// assemble makes Kubernetes' own validator of a template, as Gatekeeper does.
func assemble(doc *source.Document, written *celSource) validating.Validator {
	var sites []*policy.Site
	for _, preset := range presets {
		sites = append(sites, &policy.Site{Text: preset.Expression, Host: Host, Role: variable})
	}
	native := &validating.Policy{Spec: written.asPolicy()}
	native.Name, native.Spec.Variables = doc.Name, slices.Concat(presets, native.Spec.Variables)
	watch := func(program cel.Program, e policy.Expression) cel.Program {
		if e.Node == nil {
			return program // A preset has no place to explain or to cover.
		}
		return watched{program, e}
	}
	return (&engine.Assembly{Pending: policy.Compile(append(sites, Host.Sites(doc)...), 0), Watch: watch}).Validator(native)
}

// A runState is one run of a validator, which finds it in its context.
type runState struct {
	*engine.Request
	// culprit is the first match condition that failed, or else the expression that ran last.
	culprit   *source.Node
	isSettled bool
}

type runStateKey struct{}

type watched struct {
	cel.Program
	expression policy.Expression
}

func (w watched) ContextEval(ctx context.Context, activation any) (ref.Val, *cel.EvalDetails, error) {
	t := ctx.Value(runStateKey{}).(*runState)
	value, details, err := t.Watch(w.Program, w.expression).ContextEval(ctx, activation)
	if !t.isSettled {
		t.culprit, t.isSettled = w.expression.Node, err != nil && w.expression.Is(policy.MatchCondition)
	}
	return value, details, err
}

// A bound is a template with one of its constraints.
type bound struct {
	*template
	constraint *model.Binding
	params     *unstructured.Unstructured
	isGator    bool
}

func (b *bound) run(ctx context.Context, request *engine.Request) (verdict engine.Verdict, _ error) {
	r := *request
	if !b.isGator {
		if verdict.Skip = b.unsent(&r); verdict.Skip != nil {
			return verdict, nil
		}
		if (kinds.Kind{Group: r.Review.Kind.Group, Kind: r.Review.Kind.Kind}) == kinds.Namespace {
			r.Review.Namespace, r.Namespace = "", nil
		}
	}
	if r.Review.Operation == admissionv1.Delete {
		r.Object = nil
	}
	if verdict.Skip = b.unenforced(); verdict.Skip != nil {
		return verdict, nil
	}
	match := b.constraint.Match()
	skip, err := mismatch(match, &r)
	switch verdict.Skip, verdict.Matched = skip, skip == nil; {
	case err != nil:
		verdict.Findings = []engine.Finding{b.violation(match.NamespaceSelector(), err.Error(), true)}
	case verdict.Matched:
		b.noteAssumptions(&r)
		verdict.Ran, verdict.Findings = b.validate(ctx, &r)
	}
	return verdict, nil
}

// unsent says why the webhook, as it is shipped, is not asked about a request. It gives nil if it is.
func (b *bound) unsent(r *engine.Request) *engine.Skip {
	review, rule := r.Review, b.Match().Rules()[0]
	at := b.Doc.Root.Nearest("spec", "targets", 0, "operations")
	resource := &schema.Resource{Group: review.Resource.Group, Name: review.Resource.Resource, Subresource: review.SubResource}
	switch {
	case !rule.HasOperation(string(review.Operation)):
		return &engine.Skip{Node: at, Reason: fmt.Sprintf("the template is for %s, and not %s; add that to the target's `operations`",
			strings.Join(rule.Get("operations").Strings(), " and "), review.Operation)}
	case !rule.Matches(resource, string(review.Operation)):
		return &engine.Skip{Node: at, Reason: "Gatekeeper's webhook is not sent " + resource.Path()}
	case isExempt(r):
		return &engine.Skip{Node: at, Reason: "Gatekeeper's webhook leaves out the namespace " + cmp.Or(review.Namespace, review.Name)}
	}
	return nil
}

// isExempt reports whether a request is about Gatekeeper's own namespace, or one that has its label.
func isExempt(r *engine.Request) bool {
	var name string
	var labels map[string]string
	if kinds.OfObject(r.Object) == kinds.Namespace {
		sent := unstructured.Unstructured{Object: r.Object}
		name, labels = sent.GetName(), sent.GetLabels()
	} else if r.Namespace != nil {
		name, labels = r.Namespace.Name, r.Namespace.Labels
	}
	_, isIgnored := labels["admission.gatekeeper.sh/ignore"]
	return isIgnored || name == "gatekeeper-system"
}

// unenforced gives nil unless a constraint is scoped to other places.
func (b *bound) unenforced() *engine.Skip {
	place, actions := "admission or the audit", b.constraint.Actions()
	if b.isGator {
		place, actions = model.AtGator, b.constraint.EnforcementAt(model.AtGator)
	}
	if actions != nil {
		return nil
	}
	return &engine.Skip{Node: b.constraint.Spec.Get("scopedEnforcementActions"), Reason: "the constraint has no action for " + place}
}

func (b *bound) noteAssumptions(r *engine.Request) {
	if b.isGator {
		return
	}
	if operation := r.Review.Operation; operation != admissionv1.Create && operation != admissionv1.Update {
		r.Note(fmt.Sprintf("Gatekeeper's webhook is taken to be sent a %s, which as shipped it is not", operation))
	}
	if b.constraint.EnforcementAt(model.AtWebhook) == nil && b.constraint.EnforcementAt(model.AtNative) != nil {
		r.Note(fmt.Sprintf("only the native policy enforces the constraint %s, and it is run as Gatekeeper's webhook would run it",
			b.constraint.Doc.Name))
	}
}

func (b *bound) validate(ctx context.Context, r *engine.Request) (ran bool, findings []engine.Finding) {
	attributes, namespace := r.Attributes(), r.Namespace
	if b.isGator {
		namespace = nil
	}
	versioned := &admission.VersionedAttributes{
		Attributes: attributes, VersionedKind: attributes.GetKind(),
		VersionedObject:    admission.NewLazyObject(attributes.GetObject()),
		VersionedOldObject: admission.NewLazyObject(attributes.GetOldObject()),
	}
	t := &runState{Request: r}
	ctx = context.WithValue(ctx, runStateKey{}, t)
	result := b.validator().Validate(ctx, attributes.GetResource(), versioned, b.params, namespace, budget, nil)
	for i, decision := range result.Decisions {
		rule := b.Spec.Nearest("validations", i, "expression")
		// A failure of the match conditions or of the budget is one decision for the whole template.
		if result.AuditAnnotations == nil {
			rule = cmp.Or(t.culprit, b.Spec.Nearest(b.ConditionsKey()))
		}
		if decision.Action == validating.ActionDeny {
			findings = append(findings, b.violation(rule, decision.Message, decision.Evaluation == validating.EvalError))
		} else if decision.Evaluation == validating.EvalError {
			findings = append(findings, engine.Finding{Rule: rule, Message: decision.Message, Failed: true})
		}
	}
	return len(result.Decisions) > 0, findings
}

// violation refuses under gator, which counts one whatever the action is.
func (b *bound) violation(rule *source.Node, message string, failed bool) engine.Finding {
	f := engine.Finding{Rule: rule, Message: message, Told: "[" + b.constraint.Doc.Name + "] " + message, Failed: failed, Refuses: true}
	if !b.isGator {
		f.Refuses, f.Warns, f.Audits = b.constraint.MayTake("Deny"), b.constraint.MayTake("Warn"), b.constraint.MayTake("Audit")
	}
	return f
}
