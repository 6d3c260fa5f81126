// Package gatekeeper is the host of the CEL in Gatekeeper's ConstraintTemplates, and runs them with their constraints.
// It follows Gatekeeper 3.23, and links none of it. docs/gatekeeper.md says what is left out.
package gatekeeper

import (
	"slices"

	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Host is Gatekeeper's own engine, which its webhook, its audit and gator share.
var Host = &policy.Host{
	Runner: "Gatekeeper", Failure: "is refused with %q", Order: policy.AsAdmission,
	Libraries: policy.ServerLibraries, Dialect: policy.Dialect{Bundled: true, Webhook: true},
	Subjects: subjectsOf, Check: check,
	Presets: []*policy.Input{
		{Name: policy.AnyObject, Doc: "The object that the client sends, or on DELETE the one that is stored."},
		{Name: policy.Parameters, Doc: "The constraint's `spec.parameters`, with the schema's defaults. It is `null` if there are none."},
	},
	Lacks: map[string]string{
		"params":     "read the constraint's parameters from `variables.params`",
		"authorizer": "only a ValidatingAdmissionPolicy can ask what a user may do",
	},
	Kinds: []*policy.Kind{
		{
			Kind: kinds.ConstraintTemplate, Version: "v1", OwnPaths: []string{"spec.targets"},
			Words:  []string{model.CELEngine, "validations:"},
			Strict: true, Validated: true, File: templateFormat, Choices: templateChoices, Owners: sourceOf,
			Sections: []policy.Section{
				{Path: "variables.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: variable}}},
				{Path: "matchCondition.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: condition}}},
				{Path: "validations.*", Slots: []policy.Slot{
					{Path: "expression", Role: validation}, {Path: "messageExpression", Role: message},
				}},
			},
		},
		{Kind: kinds.AnyConstraint, AnyName: true, Version: "v1beta1", Fields: constraintType, Choices: constraintChoices},
	},
}

// budget is a tenth of the API server's.
const budget = celconfig.PerCallLimit

var (
	inputs = []*policy.Input{
		model.Input("object"), model.Input("oldObject"), model.Input("request"), model.Input("namespaceObject"),
		{
			Name: "variables", Doc: "`anyObject`, `params` and the template's own variables. Each is computed when it is first read.",
			Declare: (*policy.Declarer).Variables,
		},
	}
	wholeConstraint = &policy.Input{Name: "params", Doc: "The whole constraint. Its parameters are `variables.params`."}

	validationBudget = &policy.Budget{Name: "the validations, with their messages and variables,", Limit: budget}

	variable = &policy.Role{
		Name: "variable", Purpose: policy.Variable, Inputs: append(slices.Clip(inputs), wholeConstraint), CostLimit: celconfig.PerCallLimit,
	}
	condition = &policy.Role{
		Name: "match condition", Purpose: policy.MatchCondition, Inputs: inputs, Results: []*cel.Type{cel.BoolType},
		IfTrue: "Match", IfFalse: "Skip", CostLimit: celconfig.PerCallLimit,
		Budget: &policy.Budget{Name: "the match conditions", Limit: celconfig.RuntimeCELCostBudgetMatchConditions},
	}
	validation = &policy.Role{
		Name: "validation", Purpose: policy.Validation, Inputs: inputs, Results: []*cel.Type{cel.BoolType},
		IfTrue: "Admit", IfFalse: "Refuse", CostLimit: celconfig.PerCallLimit, Budget: validationBudget,
	}
	message = &policy.Role{
		Name: "message expression", Purpose: policy.Message, Inputs: inputs, Results: []*cel.Type{cel.StringType},
		CostLimit: celconfig.PerCallLimit, Budget: validationBudget,
	}
)

func sourceOf(root *source.Node) []policy.Site {
	if owner := model.CodeOf(root.Doc).Get("source"); owner != nil {
		return []policy.Site{{Owner: owner}}
	}
	return nil
}
