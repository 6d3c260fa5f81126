// Package model reads admission policies, their bindings and webhooks: what each matches, what binds it, and its params.
// It is also the host of their expressions.
package model

import (
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Host is the API server's admission.
var Host = &policy.Host{
	Runner: "the server", Failure: "is refused with %q",
	Libraries: policy.ServerLibraries, Order: policy.AsAdmission,
	Subjects: subjectsOf,
	Kinds: []*policy.Kind{
		{
			Kind: kinds.MutatingPolicy, Version: "v1", Telltales: []string{"spec.mutations"}, Strict: true, Validated: true,
			Owners: policy.OwnersAt("spec"), Sections: []policy.Section{matchConditions, variables, mutations},
		},
		{
			Kind: kinds.ValidatingPolicy, Version: "v1", Telltales: []string{"spec.validations", "spec.matchConstraints"},
			Strict: true, Validated: true,
			Owners: policy.OwnersAt("spec"), Sections: []policy.Section{matchConditions, variables, validations, auditAnnotations},
		},
		{Kind: kinds.ValidatingBinding, Version: "v1", Telltales: []string{"spec.validationActions"}, Strict: true, Validated: true},
		{Kind: kinds.MutatingBinding, Version: "v1", Telltales: []string{"spec.policyName"}, Strict: true, Validated: true},
		{
			Kind: kinds.ValidatingWebhooks, Version: "v1", Telltales: []string{"webhooks"},
			Owners: policy.OwnersAt("webhooks.*"), Sections: []policy.Section{matchConditions},
		},
		{Kind: kinds.MutatingWebhooks, Version: "v1", Owners: policy.OwnersAt("webhooks.*"), Sections: []policy.Section{matchConditions}},
	},
}

var (
	matchConditions = policy.Section{Path: "matchConditions.*", NameKey: "name", Slots: []policy.Slot{
		{Path: "expression", Role: matchCondition},
	}}
	variables   = policy.Section{Path: "variables.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: variable}}}
	validations = policy.Section{Path: "validations.*", Slots: []policy.Slot{
		{Path: "expression", Role: Validation}, {Path: "messageExpression", Role: message},
	}}
	auditAnnotations = policy.Section{Path: "auditAnnotations.*", NameKey: "key", Slots: []policy.Slot{
		{Path: "valueExpression", Role: auditAnnotation},
	}}
	mutations = policy.Section{Path: "mutations.*", Slots: []policy.Slot{
		{Path: "applyConfiguration.expression", Role: applyConfiguration}, {Path: "jsonPatch.expression", Role: jsonPatch},
	}}
)
