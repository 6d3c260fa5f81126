package kyverno

import (
	"slices"

	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// roles are those of one kind of policy. No kind has them all.
type roles struct {
	condition, variable, validation, message, annotation              *policy.Role
	apply, patch, target, generation, placeholder, images, credential *policy.Role
}

var (
	ofRequests = []*policy.Input{object, oldObject, request, namespaceObject, resources, ownResources, httpClient, globalContext, imageData}

	admissionRoles  = newRoles(celconfig.PerCallLimit, false, append(slices.Clip(ofRequests), exceptions))
	mutatingRoles   = newRoles(celconfig.PerCallLimit, true, append(slices.Clip(ofRequests), exceptions))
	exceptionRoles  = newRoles(celconfig.PerCallLimit, false, ofRequests)
	imagesRoles     = newRoles(celconfig.PerCallLimit, false, append(slices.Clip(ofRequests), images, attestors, attestations))
	generatingRoles = newRoles(0, false, append(slices.Clip(ofRequests), exceptions, generator, ownGenerator))
	deletingRoles   = newRoles(0, true,
		[]*policy.Input{storedObject, namespaceObject, resources, ownResources, httpClient, globalContext, imageData, exceptions})

	imageReference = &policy.Role{
		Name: "image reference", Purpose: policy.Attribute, Results: []*cel.Type{cel.BoolType},
		Inputs: []*policy.Input{input("ref", cel.StringType, "An image of the object, as it is written there.")},
	}
)

// newRoles puts `variables` in scope for every role, but for match conditions only with hasEarlyVariables.
func newRoles(costLimit uint64, hasEarlyVariables bool, inputs []*policy.Input) roles {
	all := append(slices.Clip(inputs), ownVariables)
	role := func(name string, purpose policy.Purpose, results ...*cel.Type) *policy.Role {
		return &policy.Role{Name: name, Purpose: purpose, Inputs: all, Results: results, CostLimit: costLimit}
	}
	r := roles{
		condition:  role("match condition", policy.MatchCondition, cel.BoolType),
		variable:   role("variable", policy.Variable),
		validation: role("validation", policy.Validation, cel.BoolType),
		message:    role("message expression", policy.Message, cel.StringType),
		annotation: role("audit annotation", policy.AuditAnnotation, cel.StringType, cel.NullType),
		apply:      role("apply configuration", policy.ApplyConfiguration, cel.ObjectType("Object")),
		patch:      role("JSON patch", policy.JSONPatch, cel.ListType(cel.ObjectType("JSONPatch"))),
		target:     role("target expression", policy.Attribute, anyObject),

		generation:  role("generation", policy.Attribute, cel.BoolType),
		placeholder: role("placeholder", policy.Attribute),
		images:      role("image extractor", policy.Attribute, cel.ListType(cel.StringType), cel.ListType(cel.DynType), cel.DynType),
		credential:  role("attestor's expression", policy.Attribute),
	}
	if !hasEarlyVariables {
		r.condition.Inputs = inputs
	}
	r.condition.IfTrue, r.condition.IfFalse = "Match", "Skip"
	r.validation.IfTrue, r.validation.IfFalse = "Admit", "Refuse"
	r.validation.Unignorable, r.annotation.Unignorable = true, !hasEarlyVariables
	return r
}

func (r roles) conditions(key string) policy.Section {
	return policy.Section{Path: key + ".*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: r.condition}}}
}

func (r roles) variables() policy.Section {
	return policy.Section{Path: "variables.*", NameKey: "name", Slots: []policy.Slot{{Path: "expression", Role: r.variable}}}
}

func (r roles) validations() policy.Section {
	return policy.Section{
		Path: "validations.*", Slots: []policy.Slot{{Path: "expression", Role: r.validation}, {Path: "messageExpression", Role: r.message}},
	}
}

func (r roles) annotations() policy.Section {
	return policy.Section{Path: "auditAnnotations.*", NameKey: "key", Slots: []policy.Slot{{Path: "valueExpression", Role: r.annotation}}}
}

func (r roles) mutations() policy.Section {
	return policy.Section{Path: "mutations.*", Slots: []policy.Slot{
		{Path: "applyConfiguration.expression", Role: r.apply}, {Path: "jsonPatch.expression", Role: r.patch},
	}}
}
