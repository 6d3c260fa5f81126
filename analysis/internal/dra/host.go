// Package dra is the host of the device selectors of Dynamic Resource Allocation (DRA).
package dra

import (
	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/ext"
	resourceapi "k8s.io/api/resource/v1"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
	"k8s.io/apiserver/pkg/cel/library"
	dracel "k8s.io/dynamic-resource-allocation/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var deviceClass = kinds.Kind{Group: resourceapi.GroupName, Kind: "DeviceClass"}

// Host is the API server, which compiles selectors, and the scheduler, which runs them.
var Host = &policy.Host{
	Runner: "the server", Failure: "aborts the whole allocation with %q",
	Libraries: libraries, Typed: true, Order: policy.InSequence, Subjects: subjectsOf, Estimate: estimate, Check: check,
	Kinds: []*policy.Kind{
		kind(deviceClass.Kind, policy.OwnersAt("spec")),
		kind("ResourceClaim", requestsIn("spec")),
		kind("ResourceClaimTemplate", requestsIn("spec.spec")),
	},
}

func kind(name string, owners func(*source.Node) []policy.Site) *policy.Kind {
	return &policy.Kind{
		Kind: kinds.Kind{Group: resourceapi.GroupName, Kind: name}, Version: "v1", Strict: true, ByName: true,
		Words: []string{"selector", "cel:", "expression"}, Owners: owners,
		Sections: []policy.Section{
			{Path: "selectors.*", Slots: []policy.Slot{{Path: "cel.expression", Role: selector}}},
			{Path: "derivedAttributes.*", Slots: []policy.Slot{{Path: "expression", Role: derivedAttribute}}},
		},
	}
}

// requestsIn finds all in a claim's spec that asks for devices. In v1beta1 a request has the fields of `exactly` itself.
func requestsIn(spec string) func(*source.Node) []policy.Site {
	request := spec + ".devices.requests.*"
	return policy.OwnersAt(request, request+".exactly", request+".firstAvailable.*")
}

var (
	selector = &policy.Role{
		Name: "device selector", Purpose: policy.Condition, Inputs: inputs, Results: []*cel.Type{cel.BoolType, cel.AnyType},
		IfTrue: "Select the device", IfFalse: "Skip the device",
		CostLimit: resourceapi.CELSelectorExpressionMaxCost, MaxLength: resourceapi.CELSelectorExpressionMaxLength,
	}
	derivedAttribute = &policy.Role{
		Name: "derived attribute", Purpose: policy.Attribute, Inputs: inputs,
		Results:   []*cel.Type{cel.StringType, cel.IntType, cel.BoolType, apiservercel.SemverType, cel.AnyType},
		CostLimit: resourceapi.CELSelectorExpressionMaxCost, MaxLength: resourceapi.CELSelectorExpressionMaxLength,
		Budget: &policy.Budget{
			Name: "the derived attributes of a claim", Limit: resourceapi.DeviceClaimDerivedAttributeCELMaxCost, PerDocument: true,
		},
	}
	inputs = []*policy.Input{{Name: "device", Doc: "One device that a driver offers.", Declare: declareDevice}}
)

var environments = cache.New[int, *cel.Env](16)

func libraries(minor int) *cel.Env {
	return environments.GetOrCompute(minor, func() *cel.Env {
		// DRA had semantic versions before the other users of CEL.
		return policy.MustEnv(policy.ServerLibraries(minor).Extend(
			ext.Bindings(ext.BindingsVersion(0)), library.SemverLib(library.SemverVersion(0))))
	})
}

// estimate asks the server's own compiler, with the features that are on by default.
func estimate(e policy.Expression) uint64 {
	if e.Checked == nil || len(e.Issues) > 0 {
		return 0
	}
	options := dracel.Options{EnvType: new(environment.NewExpressions), DerivedAttribute: e.Is(policy.Attribute)}
	result := dracel.GetCompiler(dracel.Features{EnableConsumableCapacity: true}).CompileCELExpression(e.Text, options)
	if result.Error != nil {
		return 0
	}
	return result.MaxCost
}
