package kyverno

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// choices are all the values that some fields can have.
var choices = []policy.Choice{
	{Path: "spec.failurePolicy", Values: []string{"Fail", "Ignore"}},
	{Path: "spec.validationActions.*", Values: []string{"Deny", "Warn", "Audit"}},
	{Path: "spec.mutations.*.patchType", Values: []string{"ApplyConfiguration", "JSONPatch"}},
	{Path: "spec.reinvocationPolicy", Values: []string{"Never", "IfNeeded"}},
	{Path: "spec.reportResult", Values: []string{"skip", "pass"}},
	{Path: "spec.deletionPropagationPolicy", Values: []string{"Foreground", "Background", "Orphan"}},
	{Path: "spec.generate.*.template.interpolate", Values: []string{"none", "cel"}},
	{Path: "spec.matchConstraints.resourceRules.*.operations.*", Values: append([]string{"*"}, model.Operations...)},
}

// offered adds the fields that take other values too.
var offered = append([]policy.Choice{
	{Path: "spec.evaluation.mode", Values: []string{kubernetesMode, jsonMode}},
	{Path: "spec.evaluationMode", Values: []string{kubernetesMode, jsonMode}},
}, choices...)

// requiredInItems are the fields that each item of a list below the spec needs, by the list's path.
var requiredInItems = [][]string{
	{"matchConditions", "name", "expression"}, {"targetMatchConditions", "name", "expression"}, {"conditions", "name", "expression"},
	{"variables", "name", "expression"}, {"validations", "expression"}, {"auditAnnotations", "key", "valueExpression"},
	{"mutations", "patchType"}, {"policyRefs", "kind", "name"},
}

// requiredInSpec is what the spec itself needs.
var requiredInSpec = map[kinds.Kind][]string{
	kinds.KyvernoGenerating: {"generate"}, kinds.KyvernoDeleting: {"schedule"}, kinds.KyvernoImages: {"attestors", "validations"},
	kinds.KyvernoException: {"policyRefs"},
}

// validate finds what Kyverno's CRDs or its own webhook refuse, and the values with which a rule can never be registered.
func validate(doc *source.Document) (errs field.ErrorList) {
	spec, kind := doc.Root.Get("spec"), doc.GroupKind().Clusterwide()
	if spec == nil {
		return field.ErrorList{field.Required(field.NewPath("spec"), "")}
	}
	require := func(holder *source.Node, names ...string) {
		for _, name := range names {
			if node := holder.Get(name); node.IsNull() || node.Kind == source.Scalar && strings.TrimSpace(node.Text) == "" {
				errs = append(errs, field.Required(field.NewPath(holder.Path(), name), ""))
			}
		}
	}
	require(spec, requiredInSpec[kind]...)
	for _, required := range requiredInItems {
		for _, item := range spec.Get(required[0]).Items() {
			require(item, required[1:]...)
		}
	}
	for _, choice := range choices {
		for _, node := range policy.Descend(doc.Root, choice.Path) {
			if value, isKnown := node.Known(); isKnown && !slices.Contains(choice.Values, value) {
				errs = append(errs, field.NotSupported(field.NewPath(node.Path()), value, choice.Values))
			}
		}
	}
	// Kyverno's command line also applies a deleting policy to JSON, and then no field says so.
	needsRules := kind != kinds.KyvernoException && kind != kinds.KyvernoDeleting && modeOf(spec) == kubernetesMode
	if needsRules && len(spec.At("matchConstraints", "resourceRules").Items()) == 0 {
		errs = append(errs, field.Required(field.NewPath("spec", "matchConstraints", "resourceRules"), ""))
	}
	return errs
}
