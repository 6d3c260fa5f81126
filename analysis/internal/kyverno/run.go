package kyverno

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/cel/lazy"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A run is one form of a policy at work on one request.
type run struct {
	*engine.Request
	*form
	*relatedParts
	verdict engine.Verdict
	// inputs is replaced and never changed, since a trace keeps the one that each expression saw.
	inputs map[string]any
	// missing is the first call that had no answer.
	missing *engine.Fault
}

func (r *run) answer(ctx context.Context) (engine.Verdict, error) {
	isElsewhere := r.namespace != "" && r.namespace != r.Review.Namespace
	if isElsewhere && !r.isCLI {
		reason := fmt.Sprintf("it holds only in its own namespace, %s", r.namespace)
		return engine.Verdict{Skip: &engine.Skip{Node: r.Doc.Root.Nearest("metadata", "namespace"), Reason: reason}}, nil
	}
	if modeOf(r.Spec) != jsonMode {
		if matches, err := r.matches(); err != nil {
			return engine.Verdict{}, engine.Faultf(r.Match().Node, "a selector of the policy %s cannot be used: %v", r.Doc.Name, err)
		} else if !matches {
			return engine.Verdict{}, nil
		}
	}
	if isElsewhere && r.Doc.Namespace != "" {
		r.Note(fmt.Sprintf("`kyverno test` applies the policy %s outside its namespace, %s, which a cluster does not",
			r.Doc.Name, r.namespace))
	}
	expressions, err := r.expressions()
	if err == nil {
		err = r.bindRequest()
	}
	if err != nil {
		return engine.Verdict{}, err
	}
	if r.verdict.Matched = true; !r.isExcepted(ctx) {
		r.bindVariables(ctx, only(expressions, policy.Variable))
		if r.verdict.Ran = r.meets(ctx, only(expressions, policy.MatchCondition)); r.verdict.Ran && r.Mutates() {
			r.mutate(ctx, expressions)
		} else if r.verdict.Ran {
			r.validate(ctx, expressions)
		}
	}
	if r.missing != nil {
		return engine.Verdict{}, r.missing
	}
	return r.verdict, nil
}

func only(expressions []compiled, purpose policy.Purpose) (found []compiled) {
	for _, e := range expressions {
		if e.Is(purpose) && e.Node.Parent.Parent.Name != "targetMatchConditions" {
			found = append(found, e)
		}
	}
	return found
}

func (r *run) bind(name string, value any) {
	r.inputs = maps.Clone(r.inputs)
	r.inputs[name] = value
}

func (r *run) bindRequest() error {
	review, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&r.Review)
	if err != nil {
		return err
	}
	r.inputs = map[string]any{request.Name: review, namespaceObject.Name: nil}
	for name, library := range r.libraries() {
		r.inputs[name] = library
	}
	for name, value := range map[string]map[string]any{object.Name: r.Object, oldObject.Name: r.OldObject} {
		if r.inputs[name], review[name] = value, value; value == nil {
			r.inputs[name], review[name] = map[string]any{}, nil
		}
	}
	if r.Namespace != nil {
		r.inputs[namespaceObject.Name], err = runtime.DefaultUnstructuredConverter.ToUnstructured(r.Namespace)
	}
	return err
}

func (r *run) libraries() map[string]ref.Val {
	resourcesOf := resourcesType
	if r.namespace != "" {
		resourcesOf = ownResourcesType
	}
	return map[string]ref.Val{
		resources.Name: opaque[*run]{resourcesOf, r}, httpClient.Name: opaque[*run]{httpType, r},
		globalContext.Name: opaque[*run]{globalContextType, r}, imageData.Name: opaque[*run]{imageDataType, r},
	}
}

var variablesType = cel.ObjectType("kubernetes.variables")

// bindVariables computes each at its first read, from the object as it is then.
func (r *run) bindVariables(ctx context.Context, variables []compiled) {
	values := lazy.NewMapValue(variablesType)
	for _, variable := range variables {
		values.Append(variable.Name, func(*lazy.MapValue) ref.Val {
			value, err := r.eval(ctx, variable)
			if err != nil {
				return types.WrapErr(err)
			}
			return value
		})
	}
	r.bind(ownVariables.Name, values)
}

func (r *run) eval(ctx context.Context, e compiled) (ref.Val, error) {
	value, _, err := r.Watch(e.program, e.Expression).ContextEval(ctx, r.inputs)
	if r.missing != nil && r.missing.Node == nil {
		r.missing.Node = e.Node
	}
	return value, err
}

// holds joins conditions as && does: one that is false outweighs any failure. It also gives the first that failed.
func (r *run) holds(ctx context.Context, conditions []compiled) (_ bool, failed *source.Node, _ error) {
	var failures []string
	for _, condition := range conditions {
		if value, err := r.eval(ctx, condition); err != nil {
			failed, failures = cmp.Or(failed, condition.Node), append(failures, err.Error())
		} else if value == types.False {
			return false, nil, nil
		}
	}
	if failed != nil {
		return false, failed, errors.New(strings.Join(failures, "; "))
	}
	return true, nil, nil
}

// meets is holds, and records a failure.
func (r *run) meets(ctx context.Context, conditions []compiled) bool {
	holds, failed, err := r.holds(ctx, conditions)
	switch {
	case err == nil:
	case r.Mutates():
		r.failToMutate(failed, err)
	case r.IgnoresFailure(nil):
		r.verdict.Findings = append(r.verdict.Findings, engine.Finding{Rule: failed, Message: err.Error(), Failed: true})
	default:
		r.act(engine.Finding{Rule: failed, Message: "failed to load context: " + err.Error(), Failed: true})
	}
	return holds
}

// act takes the policy's validationActions on a finding. Its failurePolicy has no say here.
func (r *run) act(f engine.Finding) {
	verb := "failed"
	if f.Failed {
		verb = "error"
	}
	f.Told = fmt.Sprintf("Policy %s %s: %s", r.Doc.Name, verb, f.Message)
	f.Refuses, f.Warns, f.Audits = r.MayTake(nil, "Deny"), r.MayTake(nil, "Warn"), r.MayTake(nil, "Audit")
	r.verdict.Findings = append(r.verdict.Findings, f)
}

// validate stops at the first validation that is false or fails.
func (r *run) validate(ctx context.Context, expressions []compiled) {
	var broken *engine.Finding
	for _, validation := range only(expressions, policy.Validation) {
		value, err := r.eval(ctx, validation)
		if err != nil {
			r.act(engine.Finding{Rule: validation.Node, Message: "error: " + err.Error(), Failed: true})
			return
		} else if value == types.False {
			broken = &engine.Finding{Rule: validation.Node, Message: r.messageOf(ctx, validation, expressions)}
			break
		}
	}
	switch failed, err := r.annotate(ctx, expressions); {
	case err != nil && broken == nil:
		r.act(engine.Finding{Rule: failed, Message: "failed to load context: " + err.Error(), Failed: true})
	case err != nil:
		r.act(engine.Finding{Rule: failed, Message: "error: " + err.Error(), Failed: true})
	case broken != nil:
		r.act(*broken)
	}
}

// messageOf never falls back from a messageExpression to the message.
func (r *run) messageOf(ctx context.Context, validation compiled, expressions []compiled) string {
	item := validation.Node.Parent
	message := asCopied(item.Get("message").Str(), validation.Site)
	for _, e := range only(expressions, policy.Message) {
		if e.Node.Parent != item {
			continue
		}
		value, err := r.eval(ctx, e)
		if err != nil {
			return "failed to evaluate message expression: " + err.Error()
		}
		message, _ = value.Value().(string)
	}
	return cmp.Or(message, fmt.Sprintf("CEL expression validation failed at index %d", item.Index))
}

func (r *run) annotate(ctx context.Context, expressions []compiled) (failed *source.Node, _ error) {
	annotations := map[string]string{}
	for _, e := range only(expressions, policy.AuditAnnotation) {
		value, err := r.eval(ctx, e)
		if err != nil {
			return e.Node, fmt.Errorf("failed to evaluate auditAnnotation '%s': %w", e.Name, err)
		}
		text, isText := value.(types.String)
		if !isText {
			return e.Node, fmt.Errorf("failed to convert auditAnnotation '%s' expression: it is null", e.Name)
		} else if text != "" {
			annotations[e.Name] = string(text)
		}
	}
	r.verdict.Annotations = annotations
	return nil, nil
}
