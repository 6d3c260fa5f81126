package policy

import (
	"slices"

	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

var (
	requestVariables   = []string{"object", "oldObject", "request", "namespaceObject", "params"}
	conditionVariables = slices.Concat(requestVariables, []string{"authorizer"})
	messageVariables   = slices.Concat(requestVariables, []string{"variables"})
	policyVariables    = slices.Concat(requestVariables, []string{"authorizer", "variables"})
	ruleVariables      = []string{"self", "oldSelf"}
)

// The roles.
var (
	MatchCondition     = serverRole("match condition", conditionVariables, cel.BoolType)
	Variable           = serverRole("variable", policyVariables)
	Validation         = serverRole("validation", policyVariables, cel.BoolType)
	Message            = serverRole("message expression", messageVariables, cel.StringType)
	AuditAnnotation    = serverRole("audit annotation", policyVariables, cel.StringType, cel.NullType)
	ApplyConfiguration = mutationRole("apply configuration", cel.ObjectType("Object"))
	JSONPatch          = mutationRole("JSON patch", cel.ListType(cel.ObjectType("JSONPatch")))
	Rule               = serverRole("rule", ruleVariables, cel.BoolType)
	RuleMessage        = serverRole("message expression", ruleVariables, cel.StringType)
)

func serverRole(name string, variables []string, results ...*cel.Type) *Role {
	return &Role{Name: name, Variables: variables, Results: results, CostLimit: celconfig.PerCallLimit, libraries: serverLibraries}
}

func mutationRole(name string, result *cel.Type) *Role {
	role := serverRole(name, policyVariables, result)
	role.patchTypes = true
	return role
}

// A kindRow says where the expressions of one kind are, in every version of it.
type kindRow struct {
	group, kind string
	family      Family
	owners      func(root *source.Node) []Site // each with what its sites have in common
	lists       []listRow
}

// A listRow is a list, below an owner, whose items hold expressions.
type listRow struct {
	path, nameKey string
	fields        []fieldRow
}

type fieldRow struct {
	path string
	role *Role
}

const admissionGroup = "admissionregistration.k8s.io"

var (
	matchConditions = listRow{"matchConditions.*", "name", []fieldRow{{"expression", MatchCondition}}}
	variables       = listRow{"variables.*", "name", []fieldRow{{"expression", Variable}}}
)

var table = append([]kindRow{
	{admissionGroup, "ValidatingAdmissionPolicy", Validating, ownersAt("spec"), []listRow{
		matchConditions,
		variables,
		{"validations.*", "", []fieldRow{{"expression", Validation}, {"messageExpression", Message}}},
		{"auditAnnotations.*", "key", []fieldRow{{"valueExpression", AuditAnnotation}}},
	}},
	{admissionGroup, "MutatingAdmissionPolicy", Mutating, ownersAt("spec"), []listRow{
		matchConditions,
		variables,
		{"mutations.*", "", []fieldRow{{"applyConfiguration.expression", ApplyConfiguration}, {"jsonPatch.expression", JSONPatch}}},
	}},
	{admissionGroup, "ValidatingWebhookConfiguration", Webhooks, ownersAt("webhooks.*"), []listRow{matchConditions}},
	{admissionGroup, "MutatingWebhookConfiguration", Webhooks, ownersAt("webhooks.*"), []listRow{matchConditions}},
	{"apiextensions.k8s.io", "CustomResourceDefinition", CRD, schemasWithRules, []listRow{
		{"x-kubernetes-validations.*", "", []fieldRow{{"rule", Rule}, {"messageExpression", RuleMessage}}},
	}},
}, conditionRows()...)

// Groups gives the API group of each kind that holds CEL.
func Groups() map[string]string {
	groups := map[string]string{}
	for _, row := range table {
		groups[row.kind] = row.group
	}
	return groups
}

func rowOf(doc *source.Document) *kindRow {
	for i := range table {
		if table[i].group == doc.Group() && table[i].kind == doc.Kind {
			return &table[i]
		}
	}
	return nil
}

func ownersAt(path string) func(*source.Node) []Site {
	return func(root *source.Node) []Site {
		var owners []Site
		for _, node := range descend(root, path) {
			owners = append(owners, Site{Owner: node})
		}
		return owners
	}
}
