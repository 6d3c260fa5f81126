// Package authconfig is the host of the two files of kube-apiserver that hold CEL: AuthenticationConfiguration and
// AuthorizationConfiguration.
package authconfig

import (
	"github.com/google/cel-go/cel"
	configv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Authentication is the API server, as it makes a user of a token.
var Authentication = &policy.Host{
	Runner: "the server", Failure: "is rejected with %q",
	Libraries: libraries, Typed: true, Order: policy.AsAuthentication, Subjects: tokensOf, Check: checkAuthentication,
	Kinds: []*policy.Kind{{
		Kind: kinds.Kind{Group: configv1.GroupName, Kind: "AuthenticationConfiguration"}, Version: "v1",
		OwnPaths: []string{"jwt", "anonymous"}, ByName: true, Strict: true, Validated: true,
		File: &policy.FileFormat{Schema: schemaOf[configv1.AuthenticationConfiguration](), Validate: validateAuthentication},
		// The rules about the user run on another subject than the rest, so their list is an owner of its own.
		Owners: policy.OwnersAt("jwt.*", "jwt.*.userValidationRules"),
		Sections: []policy.Section{
			{Path: "claimMappings.username", Slots: []policy.Slot{{Path: "expression", Role: usernameMapping}}},
			{Path: "claimMappings.groups", Slots: []policy.Slot{{Path: "expression", Role: groupsMapping}}},
			{Path: "claimMappings.uid", Slots: []policy.Slot{{Path: "expression", Role: uidMapping}}},
			{Path: "claimMappings.extra.*", NameKey: "key", Slots: []policy.Slot{{Path: "valueExpression", Role: extraMapping}}},
			{Path: "claimValidationRules.*", Slots: []policy.Slot{{Path: "expression", Role: claimRule}}},
			{Path: "*", Slots: []policy.Slot{{Path: "expression", Role: userRule}}},
		},
	}},
}

// Authorization is the API server, as it decides whether to ask a webhook about a request.
var Authorization = &policy.Host{
	Runner: "the server", Failure: "fails with %q",
	Libraries: libraries, Typed: true, Order: policy.Together, Subjects: requestsOf, Check: checkAuthorization,
	Kinds: []*policy.Kind{{
		Kind: kinds.Kind{Group: configv1.GroupName, Kind: "AuthorizationConfiguration"}, Version: "v1",
		OwnPaths: []string{"authorizers"}, ByName: true, Strict: true, Validated: true,
		File:     &policy.FileFormat{Schema: schemaOf[configv1.AuthorizationConfiguration](), Validate: validateAuthorization},
		Owners:   policy.OwnersAt("authorizers.*.webhook"),
		Sections: []policy.Section{{Path: "matchConditions.*", Slots: []policy.Slot{{Path: "expression", Role: matchCondition}}}},
	}},
}

var (
	usernameMapping = mapping("username mapping", policy.Identity, cel.StringType)
	groupsMapping   = mapping("groups mapping", policy.Mapping, cel.StringType, cel.ListType(cel.StringType), cel.NullType)
	uidMapping      = mapping("UID mapping", policy.Mapping, cel.StringType)
	extraMapping    = mapping("extra mapping", policy.Mapping, groupsMapping.Usable...)
	claimRule       = condition("claim rule", policy.Condition, claimsInput, "Accept the token", "Reject the token")
	userRule        = condition("user rule", policy.Condition, userInput, "Accept the token", "Reject the token")
	matchCondition  = condition("match condition", policy.MatchCondition, requestInput, "Call the webhook", "Skip the webhook")
)

func mapping(name string, purpose policy.Purpose, usable ...*cel.Type) *policy.Role {
	return &policy.Role{
		Name: name, Purpose: purpose, Inputs: []*policy.Input{claimsInput}, Usable: usable, CostLimit: celconfig.PerCallLimit,
	}
}

func condition(name string, purpose policy.Purpose, input *policy.Input, ifTrue, ifFalse string) *policy.Role {
	return &policy.Role{
		Name: name, Purpose: purpose, Inputs: []*policy.Input{input}, Results: []*cel.Type{cel.BoolType},
		IfTrue: ifTrue, IfFalse: ifFalse, CostLimit: celconfig.PerCallLimit,
	}
}

// libraries are those of stored expressions: all that a release has, which only the next one takes in a new policy.
func libraries(minor int) *cel.Env { return policy.ServerLibraries(minor + 1) }
