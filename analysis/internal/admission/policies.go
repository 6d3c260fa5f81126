package admission

import (
	"encoding/json"
	"slices"
	"strings"

	v1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/policy/generic"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating"
	"k8s.io/apiserver/pkg/admission/plugin/policy/mutating/patch"
	"k8s.io/apiserver/pkg/admission/plugin/policy/validating"
	"k8s.io/utils/ptr"

	"github.com/preadmit/preadmit/analysis/internal/engine"
	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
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
	a := &engine.Assembly{Pending: expressions, Watch: watch}
	compiled := &compiledPolicy{object: document}
	compiled.mayUseManagedFields = slices.ContainsFunc(expressions, mayUseManagedFields)
	compiled.asksAuthorizer = slices.ContainsFunc(expressions, func(e policy.Expression) bool {
		return e.Root.Mention("authorizer") != nil
	})
	switch p := document.(type) {
	case *validating.Policy:
		compiled.PolicyAccessor, compiled.validator = validating.NewValidatingAdmissionPolicyAccessor(p), watchedValidator{a.Validator(p)}
	case *mutating.Policy:
		compiled.PolicyAccessor, compiled.mutator = mutating.NewMutatingAdmissionPolicyAccessor(p), mutatorOf(a, p)
	}
	return compiled, a.Fault
}

func mutatorOf(a *engine.Assembly, p *mutating.Policy) mutating.PolicyEvaluator {
	a.Declare(p.Spec.Variables)
	evaluator := mutating.PolicyEvaluator{
		Matcher: watchedMatcher{a.Matcher(p.Name, p.Spec.MatchConditions)}, CompositedCompiler: a.Variables,
	}
	for index, m := range p.Spec.Mutations {
		var patcher patch.Patcher
		if m.PatchType == v1.PatchTypeJSONPatch {
			accessor := &patch.JSONPatchCondition{Expression: ptr.Deref(m.JSONPatch, v1.JSONPatch{}).Expression}
			patcher = patch.NewJSONPatcher(plugincel.NewMutatingEvaluator(a.Next(policy.JSONPatch, accessor)))
		} else {
			accessor := &patch.ApplyConfigurationCondition{Expression: ptr.Deref(m.ApplyConfiguration, v1.ApplyConfiguration{}).Expression}
			patcher = patch.NewApplyConfigurationPatcher(plugincel.NewMutatingEvaluator(a.Next(policy.ApplyConfiguration, accessor)))
		}
		evaluator.Mutators = append(evaluator.Mutators, watchedPatcher{patcher, index})
	}
	return evaluator
}
