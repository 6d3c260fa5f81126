package model

import (
	"slices"

	"github.com/google/cel-go/cel"
	plugincel "k8s.io/apiserver/pkg/admission/plugin/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/library"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

const perCall, perGroup = celconfig.PerCallLimit, celconfig.RuntimeCELCostBudget

var (
	validationBudget = &policy.Budget{Name: "the validations, with their messages and variables,", Limit: perGroup}
	mutationBudget   = &policy.Budget{Name: "the mutation and its variables", Limit: perGroup, PerExpression: true}
)

// Input finds a variable that the server gives a validation, for a host that gives the same.
func Input(name string) *policy.Input {
	return allInputs[slices.IndexFunc(allInputs, func(input *policy.Input) bool { return input.Name == name })]
}

// Validation is the role of a validating policy's rules.
var Validation = &policy.Role{
	Name: "validation", Purpose: policy.Validation, Inputs: allInputs, Results: []*cel.Type{cel.BoolType},
	IfTrue: "Admit", IfFalse: "Refuse", CostLimit: perCall, Budget: validationBudget,
}

var (
	matchCondition = &policy.Role{
		Name: "match condition", Purpose: policy.MatchCondition, Inputs: withRequest(authorizer), Results: []*cel.Type{cel.BoolType},
		IfTrue: "Match", IfFalse: "Skip", CostLimit: perCall,
		Budget: &policy.Budget{Name: "the match conditions", Limit: celconfig.RuntimeCELCostBudgetMatchConditions},
	}
	variable = &policy.Role{Name: "variable", Purpose: policy.Variable, Inputs: allInputs, CostLimit: perCall}
	message  = &policy.Role{
		Name: "message expression", Purpose: policy.Message, Inputs: withRequest(ownVariables), Results: []*cel.Type{cel.StringType},
		CostLimit: perCall, Budget: validationBudget,
	}
	auditAnnotation = &policy.Role{
		Name: "audit annotation", Purpose: policy.AuditAnnotation, Inputs: allInputs, Results: []*cel.Type{cel.StringType, cel.NullType},
		CostLimit: perCall, MaxLength: 5 * 1024, Budget: &policy.Budget{Name: "the audit annotations and their variables", Limit: perGroup},
	}
	applyConfiguration = &policy.Role{
		Name: "apply configuration", Purpose: policy.ApplyConfiguration, Inputs: allInputs, Results: []*cel.Type{cel.ObjectType("Object")},
		CostLimit: perCall, Budget: mutationBudget,
	}
	jsonPatch = &policy.Role{
		Name: "JSON patch", Purpose: policy.JSONPatch, Inputs: allInputs, Results: []*cel.Type{cel.ListType(cel.ObjectType("JSONPatch"))},
		CostLimit: perCall, Budget: mutationBudget,
	}
)

var allInputs = withRequest(authorizer, ownVariables)

func withRequest(more ...*policy.Input) []*policy.Input {
	return append([]*policy.Input{
		{Name: "object", Doc: "The object that the client sends. It is `null` on DELETE."},
		{Name: "oldObject", Doc: "The object that is stored. It is `null` on CREATE and CONNECT."},
		{
			Name: "request", Doc: "The request: who sends it, its operation, and the resource that it is about.",
			Declare: func(d *policy.Declarer) *cel.Type { return d.Object(plugincel.BuildRequestType()) },
		},
		{
			Name:    "namespaceObject",
			Doc:     "The Namespace that the object is in. It is `null` for an object that is in none, and in a match condition.",
			Declare: func(d *policy.Declarer) *cel.Type { return d.Object(plugincel.BuildNamespaceType()) },
		},
		{
			Name: "params", Doc: "The param object that the binding refers to. It is `null` under a binding with no `paramRef`.",
			In: func(site *policy.Site) bool { return OwnerOf(site).mayHaveParams() },
		},
	}, more...)
}

var (
	authorizer = &policy.Input{
		Name: "authorizer", Doc: "Asks what the sender of the request may do. Each check costs 350,000.",
		Declare: func(d *policy.Declarer) *cel.Type {
			d.Options = append(d.Options, cel.Variable(plugincel.RequestResourceAuthorizerVarName, library.ResourceCheckType))
			return library.AuthorizerType
		},
	}
	ownVariables = &policy.Input{
		Name: "variables", Doc: "The policy's variables. Each is computed when it is first read, and can read those above it.",
		Declare: (*policy.Declarer).Variables,
		In:      func(site *policy.Site) bool { return OwnerOf(site).mayHaveVariables() },
	}
)
