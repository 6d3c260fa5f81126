package admission

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// The types here wrap upstream's evaluators. They change no answer, and note each on the current visit.

type watchedProgram struct {
	cel.Program
	expression policy.Expression
}

func watch(program cel.Program, e policy.Expression) cel.Program { return watchedProgram{program, e} }

func (p watchedProgram) ContextEval(ctx context.Context, activation any) (ref.Val, *cel.EvalDetails, error) {
	value, details, err := p.Program.ContextEval(ctx, activation)
	x := exchangeOf(ctx)
	evaluation := Evaluation{Expression: p.expression, Value: value, Err: err, Cost: ptr.Deref(details.ActualCost(), 0)}
	if x.purpose == tracing && ctx.Err() == nil {
		// The variables that it reads have been computed by now, so this adds nothing to the request's cost.
		evaluation.Steps, evaluation.Input = interpret.Trace(ctx, p.expression.Compiled, activation, err), activation
	}
	x.followSecrets(&evaluation)
	x.current.evaluations = append(x.current.evaluations, evaluation)
	return value, details, err
}

type watchedValidator struct{ validating.Validator }

func (w watchedValidator) Validate(ctx context.Context, resource schema.GroupVersionResource, attributes *admission.VersionedAttributes,
	params runtime.Object, namespace *corev1.Namespace, budget int64, authz authorizer.UnconditionalAuthorizer,
) validating.ValidateResult {
	v := exchangeOf(ctx).advance()
	result := w.Validator.Validate(ctx, resource, attributes, params, namespace, budget, authz)
	v.ran = len(result.Decisions)+len(result.AuditAnnotations) > 0
	// A failure of the match conditions or of the budget is one decision for the whole policy.
	whole := result.AuditAnnotations == nil
	for i, decision := range result.Decisions {
		if decision.Evaluation == validating.EvalAdmit {
			continue
		}
		f := finding{
			Cause:  Cause{By: v.by(), Rule: v.hook.Origin.At("spec", "validations", i, "expression"), Message: decision.Message},
			failed: decision.Evaluation == validating.EvalError,
		}
		if whole {
			f.Rule = v.culprit()
		}
		if actions := v.binding.binding.actions; decision.Action == validating.ActionDeny {
			f.refuses, f.warns, f.audits = slices.Contains(actions, v1.Deny),
				slices.Contains(actions, v1.Warn), slices.Contains(actions, v1.Audit)
		}
		v.findings = append(v.findings, f)
	}
	for i, annotation := range result.AuditAnnotations {
		if annotation.Error != "" {
			v.fail(v.hook.Origin.At("spec", "auditAnnotations", i, "valueExpression"), annotation.Error)
		}
	}
	return result
}

// culprit finds what stopped a policy as a whole: a failing match condition, or else the expression that spent the budget.
func (v *visit) culprit() *source.Node {
	if v.hook.Origin == nil || len(v.evaluations) == 0 {
		return v.hook.Origin
	}
	if i := slices.IndexFunc(v.evaluations, func(e Evaluation) bool { return e.Is(policy.MatchCondition) && e.Err != nil }); i >= 0 {
		return v.evaluations[i].Node
	}
	return v.evaluations[len(v.evaluations)-1].Node
}

// watchedMatcher is the first thing that the mutating dispatcher calls on each visit. It may wrap nil.
type watchedMatcher struct{ conditions matchconditions.Matcher }

func (w watchedMatcher) Match(ctx context.Context, attributes *admission.VersionedAttributes, params runtime.Object,
	authz authorizer.UnconditionalAuthorizer) matchconditions.MatchResult {
	v := exchangeOf(ctx).advance()
	if w.conditions == nil {
		return matchconditions.MatchResult{Matches: true}
	}
	result := w.conditions.Match(ctx, attributes, params, authz)
	if result.Error != nil {
		v.fail(v.culprit(), result.Error.Error())
	}
	return result
}

type watchedPatcher struct {
	patch.Patcher
	index int
}

func (w watchedPatcher) Patch(ctx context.Context, request patch.Request, budget int64) (runtime.Object, error) {
	x := exchangeOf(ctx)
	v := x.current
	v.ran = true
	mutation := v.hook.Origin.At("spec", "mutations", w.index)
	rule := cmp.Or(mutation.At("jsonPatch", "expression"), mutation.At("applyConfiguration", "expression"))
	earlier := len(v.evaluations)
	patched, err := w.Patcher.Patch(ctx, request, budget)
	changed := false
	if err == nil {
		changed, err = x.noteMutation(Mutation{By: v.by(), Rule: rule}, request.VersionedAttributes, patched)
	}
	if err != nil {
		v.fail(rule, err.Error())
		if _, fatal := errors.AsType[*apierrors.StatusError](err); fatal {
			v.findings[len(v.findings)-1].refuses = true // whatever the failurePolicy
		}
	}
	if len(v.evaluations) > earlier {
		last := &v.evaluations[len(v.evaluations)-1]
		last.Changed, last.Err = changed, cmp.Or(last.Err, err)
		if changed {
			x.followMutation(*last, x.changes[len(x.changes)-1])
		}
	}
	return patched, err
}

// noteMutation does to a copy what the dispatcher does next, and so meets the same error if there is one.
func (x *exchange) noteMutation(mutation Mutation, attributes *admission.VersionedAttributes,
	patched runtime.Object) (changed bool, err error) {
	before, after := attributes.VersionedObject.Object(), patched.DeepCopyObject()
	if _, custom := before.(runtime.Unstructured); !custom {
		if after, err = x.endpoint.codec.ConvertToVersion(after, attributes.GetKind().GroupVersion()); err != nil {
			return false, err
		}
	}
	x.endpoint.codec.Default(after)
	// An object that cannot be encoded has a patched apiVersion, which the dispatcher refuses in its own words.
	mutation.Before, _ = x.endpoint.encode(before)
	mutation.After, _ = x.endpoint.encode(after)
	if changed = !reflect.DeepEqual(mutation.Before, mutation.After); changed {
		x.changes = append(x.changes, mutation)
	}
	return changed, nil
}
