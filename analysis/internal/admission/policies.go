package admission

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/google/cel-go/cel"
	admissionv1 "k8s.io/api/admission/v1"
	v1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var (
	validatingPolicyKind  = schema.GroupKind(kinds.ValidatingPolicy)
	validatingBindingKind = schema.GroupKind(kinds.ValidatingBinding)
	mutatingPolicyKind    = schema.GroupKind(kinds.MutatingPolicy)
	mutatingBindingKind   = schema.GroupKind(kinds.MutatingBinding)
)

// A compiledPolicy is a policy of either kind, with the evaluator that its dispatcher takes.
type compiledPolicy struct {
	generic.PolicyAccessor
	object    runtime.Object // in v1
	validator validating.Validator
	mutator   mutating.PolicyEvaluator

	mayUseManagedFields, asksAuthorizer bool
}

type binding struct {
	generic.BindingAccessor
	object  runtime.Object // in v1
	actions []v1.ValidationAction
}

// A document is a policy or a binding in v1. A policy's expressions are yet to be checked.
type document struct{ runtime.Object }

var documentCache = newContentCache[document](1024)

func loadDocument(value map[string]any, withheld ...fieldpath.Path) (*document, error) {
	return documentCache.get(value, func() (*document, error) {
		internal, err := decodeAccepted(value, withheld...)
		if err != nil {
			return nil, err
		}
		object, err := kube.Convert(internal, v1.SchemeGroupVersion)
		return &document{object}, err
	})
}

func loadBinding(value map[string]any) (*binding, error) {
	loaded, err := loadDocument(value)
	if err != nil {
		return nil, err
	}
	return newBinding(loaded.Object), nil
}

func newBinding(object runtime.Object) *binding {
	if b, ok := object.(*validating.PolicyBinding); ok {
		return &binding{validating.NewValidatingAdmissionPolicyBindingAccessor(b), b, b.Spec.ValidationActions}
	}
	return &binding{mutating.NewMutatingAdmissionPolicyBindingAccessor(object.(*mutating.PolicyBinding)), object, nil}
}

func loadPolicy(object Object) (*compiledPolicy, error) {
	sites := sitesOf(object)
	loaded, err := loadDocument(object.Value, policy.Compilable(sites)...)
	if err != nil {
		return nil, err
	}
	compiled, faulty := compilePolicy(loaded.Object, policy.Compile(sites, 0))
	if faulty != nil {
		// The server's own validation compiles everything again, so it runs only to word a refusal.
		if _, err := decodeAccepted(object.Value); err != nil {
			return nil, err
		}
		return nil, invalidPath(nil, "the policy %q cannot be compiled: %v", compiled.GetName(), faulty)
	}
	return compiled, nil
}

// sitesOf lists the expressions that are not blank.
func sitesOf(object Object) []*policy.Site {
	return slices.DeleteFunc(model.Host.Sites(documentOf(object)), func(site *policy.Site) bool { return isBlank(site.Text) })
}

// documentOf puts an object with no Origin in a file of no name.
func documentOf(object Object) *source.Document {
	if object.Origin != nil {
		return asDocument(object.Origin).Doc
	}
	text, _ := json.Marshal(object.Value) // it has been decoded, by the same call
	return source.NewFile("", string(text)).Documents()[0]
}

func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// compilePolicy assembles a policy's evaluator from upstream's parts. An expression that does not
// compile is in it too, and fails when it runs; the first such is returned.
func compilePolicy(document runtime.Object, expressions []policy.Expression) (*compiledPolicy, error) {
	c := &compiler{pending: expressions}
	compiled := &compiledPolicy{object: document}
	compiled.mayUseManagedFields = slices.ContainsFunc(expressions, mayUseManagedFields)
	compiled.asksAuthorizer = slices.ContainsFunc(expressions, func(e policy.Expression) bool {
		return e.Root.Mention("authorizer") != nil
	})
	switch p := document.(type) {
	case *validating.Policy:
		compiled.PolicyAccessor, compiled.validator = validating.NewValidatingAdmissionPolicyAccessor(p), c.validator(p)
	case *mutating.Policy:
		compiled.PolicyAccessor, compiled.mutator = mutating.NewMutatingAdmissionPolicyAccessor(p), c.mutator(p)
	}
	return compiled, c.fault
}

// A compiler hands out a policy's compiled expressions, each role's in the order of the document.
type compiler struct {
	pending   []policy.Expression
	variables *plugincel.CompositedCompiler // nil if the policy has none
	fault     error
}

func (c *compiler) validator(p *validating.Policy) validating.Validator {
	c.declare(p.Spec.Variables)
	var rules, messages, annotations []plugincel.ExpressionAccessor
	for _, v := range p.Spec.Validations {
		rules = append(rules, &validating.ValidationCondition{Expression: v.Expression, Message: v.Message, Reason: v.Reason})
		messages = append(messages, nil)
		if v.MessageExpression != "" {
			messages[len(messages)-1] = &validating.MessageExpressionCondition{MessageExpression: v.MessageExpression}
		}
	}
	for _, a := range p.Spec.AuditAnnotations {
		annotations = append(annotations, &validating.AuditAnnotationCondition{Key: a.Key, ValueExpression: a.ValueExpression})
	}
	return watchedValidator{validating.NewValidator(c.conditions(policy.Validation, rules), c.matcher(p.Name, p.Spec.MatchConditions),
		c.conditions(policy.AuditAnnotation, annotations), c.conditions(policy.Message, messages), p.Spec.FailurePolicy, nil)}
}

func (c *compiler) mutator(p *mutating.Policy) mutating.PolicyEvaluator {
	c.declare(p.Spec.Variables)
	evaluator := mutating.PolicyEvaluator{
		Matcher: watchedMatcher{c.matcher(p.Name, p.Spec.MatchConditions)}, CompositedCompiler: c.variables,
	}
	for index, m := range p.Spec.Mutations {
		var patcher patch.Patcher
		if m.PatchType == v1.PatchTypeJSONPatch {
			accessor := &patch.JSONPatchCondition{Expression: ptr.Deref(m.JSONPatch, v1.JSONPatch{}).Expression}
			patcher = patch.NewJSONPatcher(plugincel.NewMutatingEvaluator(c.next(policy.JSONPatch, accessor)))
		} else {
			accessor := &patch.ApplyConfigurationCondition{Expression: ptr.Deref(m.ApplyConfiguration, v1.ApplyConfiguration{}).Expression}
			patcher = patch.NewApplyConfigurationPatcher(plugincel.NewMutatingEvaluator(c.next(policy.ApplyConfiguration, accessor)))
		}
		evaluator.Mutators = append(evaluator.Mutators, watchedPatcher{patcher, index})
	}
	return evaluator
}

// matcher always reports its errors, which one that ignores them would pass off as no match.
// The dispatchers apply the policy's own failurePolicy to them, with the same verdict.
func (c *compiler) matcher(name string, conditions []v1.MatchCondition) matchconditions.Matcher {
	if len(conditions) == 0 {
		return nil
	}
	var accessors []plugincel.ExpressionAccessor
	for i := range conditions {
		accessors = append(accessors, (*matchconditions.MatchCondition)(&conditions[i]))
	}
	return matchconditions.NewMatcher(c.conditions(policy.MatchCondition, accessors), ptr.To(v1.Fail), "policy", "validate", name)
}

func (c *compiler) declare(variables []v1.Variable) {
	if len(variables) == 0 {
		return
	}
	// This constructor gives the lazy evaluation of variables without building environments of its own.
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion())
	c.variables, c.fault = plugincel.NewCompositedCompilerForTypeChecking(base)
	if c.fault != nil {
		return
	}
	c.variables.Compiler = c
	for _, v := range variables {
		c.variables.CompileAndStoreVariable(&validating.Variable{Name: v.Name, Expression: v.Expression},
			plugincel.OptionalVariableDeclarations{}, environment.StoredExpressions)
	}
}

// CompileCELExpression is called for each variable.
func (c *compiler) CompileCELExpression(accessor plugincel.ExpressionAccessor, _ plugincel.OptionalVariableDeclarations,
	_ environment.Type) plugincel.CompilationResult {
	return c.next(policy.Variable, accessor)
}

func (c *compiler) conditions(purpose policy.Purpose, accessors []plugincel.ExpressionAccessor) plugincel.ConditionEvaluator {
	results := make([]plugincel.CompilationResult, len(accessors))
	for i, accessor := range accessors {
		if accessor != nil {
			results[i] = c.next(purpose, accessor)
		}
	}
	if c.variables == nil {
		return plugincel.NewCondition(results)
	}
	return conditionsWithVariables{plugincel.NewCondition(results), c.variables}
}

func (c *compiler) next(purpose policy.Purpose, accessor plugincel.ExpressionAccessor) plugincel.CompilationResult {
	result := plugincel.CompilationResult{ExpressionAccessor: accessor}
	fail := func(detail string) plugincel.CompilationResult {
		result.Error = &apiservercel.Error{Type: apiservercel.ErrorTypeInvalid, Detail: "compilation failed: " + detail}
		if c.fault == nil {
			c.fault = result.Error
		}
		return result
	}
	index := slices.IndexFunc(c.pending, func(e policy.Expression) bool { return e.Is(purpose) && e.Text == accessor.GetExpression() })
	if index < 0 {
		return fail("the expression is missing")
	}
	expression := c.pending[index]
	c.pending = slices.Delete(c.pending, index, index+1)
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
	result.Program, result.OutputType = watchedProgram{program, expression}, cel.DynType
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
