package engine

import (
	"context"
	"slices"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// An Assembly puts a policy's compiled expressions into upstream's evaluators, each role's in the order of the document.
// One that does not compile goes in too, and fails when it runs.
type Assembly struct {
	Pending []policy.Expression
	// Watch wraps the program of each.
	Watch func(cel.Program, policy.Expression) cel.Program
	// Variables is nil if the policy has none.
	Variables *plugincel.CompositedCompiler
	// Fault is about the first that does not compile.
	Fault error
}

// Validator is the evaluator of a validating policy.
func (a *Assembly) Validator(p *validating.Policy) validating.Validator {
	a.Declare(p.Spec.Variables)
	var rules, messages, annotations []plugincel.ExpressionAccessor
	for _, v := range p.Spec.Validations {
		rules = append(rules, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		messages = append(messages, nil)
		if v.MessageExpression != "" {
			messages[len(messages)-1] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, one := range p.Spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: one.Key, ValueExpression: one.ValueExpression})
	}
	return validating.NewValidator(a.conditions(policy.Validation, rules), a.Matcher(p.Name, p.Spec.MatchConditions),
		a.conditions(policy.AuditAnnotation, annotations), a.conditions(policy.Message, messages), p.Spec.FailurePolicy, nil)
}

// Matcher always reports its errors, which one that ignores them would pass off as no match.
// The dispatchers apply the policy's own failurePolicy to them, with the same verdict.
func (a *Assembly) Matcher(name string, conditions []v1.MatchCondition) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	var accessors []plugincel.ExpressionAccessor
	for i := range conditions {
		accessors = append(accessors, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	return matchconditions.NewMatcher(a.conditions(policy.MatchCondition, accessors), ptr.To(v1.Fail), "policy", "validate", name)
}

// Declare comes before the expressions that read the variables.
func (a *Assembly) Declare(variables []v1.Variable) {
	if len(variables) == 0 {
		return
	}
	// This constructor gives the lazy evaluation of variables without building environments of its own.
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	a.Variables, a.Fault = plugincel.NewCompositedCompilerForTypeChecking(base)
	if a.Fault != nil {
		return
	}
	a.Variables.Compiler = a
	for _, v := range variables {
		a.Variables.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression},
			plugincel.OptionalVariableDeclarations{}, environment.StoredExpressions)
	}
}

// CompileCELExpression is called for each variable.
func (a *Assembly) CompileCELExpression(accessor plugincel.ExpressionAccessor, _ plugincel.OptionalVariableDeclarations,
	_ environment.Type) plugincel.CompilationResult {
	return a.Next(policy.Variable, accessor)
}

func (a *Assembly) conditions(purpose policy.Purpose, accessors []plugincel.ExpressionAccessor) plugincel.ConditionEvaluator {
	results := make([]plugincel.CompilationResult, len(accessors))
	for i, accessor := range accessors {
		if accessor != nil {
			results[i] = a.Next(purpose, accessor)
		}
	}
	if a.Variables == nil {
		return plugincel.NewCondition(results)
	}
	return conditionsWithVariables{plugincel.NewCondition(results), a.Variables}
}

// Next takes the first pending expression that has a purpose and the accessor's text.
func (a *Assembly) Next(purpose policy.Purpose, accessor plugincel.ExpressionAccessor) plugincel.CompilationResult {
	result := plugincel.CompilationResult{ExpressionAccessor: accessor}
	fail := func(detail string) plugincel.CompilationResult {
		result.Error = &apiservercel.Error{Type: apiservercel.ErrorTypeInvalid, Detail: "compilation failed: " + detail}
		if a.Fault == nil {
			a.Fault = result.Error
		}
		return result
	}
	index := slices.IndexFunc(a.Pending, func(e policy.Expression) bool { return e.Is(purpose) && e.Text == accessor.GetExpression() })
	if index < 0 {
		return fail("the expression is missing")
	}
	expression := a.Pending[index]
	a.Pending = slices.Delete(a.Pending, index, index+1)
	if len(expression.Issues) > 0 {
		return fail(expression.Issues[0].Message)
	}
	if expression.Checked == nil {
		return fail("the " + expression.Role.Name + " is a template")
	}
	program, err := interpret.Program(expression.Compiled)
	if err != nil {
		return fail(err.Error())
	}
	result.Program, result.OutputType = a.Watch(program, expression), cel.DynType
	return result
}

type conditionsWithVariables struct {
	plugincel.ConditionEvaluator
	variables *plugincel.CompositedCompiler
}

func (c conditionsWithVariables) ForInput(ctx context.Context, attributes *admission.VersionedAttributes,
	request *admissionv1.AdmissionRequest,
	inputs plugincel.OptionalVariableBindings, namespace *corev1.Namespace, budget int64,
) ([]plugincel.EvaluationResult, int64, error) {
	return c.ConditionEvaluator.ForInput(c.variables.CreateContext(ctx), attributes, request, inputs, namespace, budget)
}
