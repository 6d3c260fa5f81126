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
	Subjects: SubjectsOf,
	Kinds: []*policy.Kind{
		{
			Kind: kinds.MutatingPolicy, Version: "v1", OwnPaths: []string{"spec.mutations"}, Strict: true, Validated: true,
			Owners: policy.OwnersAt("spec"), Sections: []policy.Section{MatchConditions, Variables, mutations},
		},
		{
			Kind: kinds.ValidatingPolicy, Version: "v1", OwnPaths: []string{"spec.validations", "spec.matchConstraints"},
			Strict: true, Validated: true,
			Owners: policy.OwnersAt("spec"), Sections: []policy.Section{MatchConditions, Variables, Validations, AuditAnnotations},
		},
		{Kind: kinds.ValidatingBinding, Version: "v1", OwnPaths: []string{"spec.validationActions"}, Strict: true, Validated: true},
		{Kind: kinds.MutatingBinding, Version: "v1", OwnPaths: []string{"spec.policyName"}, Strict: true, Validated: true},
		{
			Kind: kinds.ValidatingWebhooks, Version: "v1", OwnPaths: []string{"webhooks"},
			Owners: policy.OwnersAt("webhooks.*"), Sections: []policy.Section{MatchConditions},
		},
		{Kind: kinds.MutatingWebhooks, Version: "v1", Owners: policy.OwnersAt("webhooks.*"), Sections: []policy.Section{MatchConditions}},
	},
}

// The sections of a policy, which other hosts have too.
var (
	MatchConditions = policy.Section{Path: "matchConditions.*", NameKey: "name", Slots: []policy.Slot{
		{Path: "expression", Role: matchCondition},
	}}
	Variables   = policy.Section{Path: "variables.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: variable}}}
	Validations = policy.Section{Path: "validations.*", Slots: []policy.Slot{
		{Path: "expression", Role: Validation}, {Path: "messageExpression", Role: message},
	}}
	AuditAnnotations = policy.Section{Path: "auditAnnotations.*", NameKey: "key", Slots: []policy.Slot{
		{Path: "valueExpression", Role: auditAnnotation},
	}}
	mutations = policy.Section{Path: "mutations.*", Slots: []policy.Slot{
		{Path: "applyConfiguration.expression", Role: applyConfiguration}, {Path: "jsonPatch.expression", Role: jsonPatch},
	}}
)
