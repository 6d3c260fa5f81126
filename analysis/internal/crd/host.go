// Package crd is the host of a CustomResourceDefinition's validation rules, and checks what is particular to those.
package crd

import (
	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

const rulesKey = "x-kubernetes-validations"

// Host is the API server's validation of custom resources.
var Host = &policy.Host{
	Runner: "the server", Failure: "is refused with %q",
	Libraries: policy.ServerLibraries, Typed: true, Order: policy.BySchema,
	Kinds: []*policy.Kind{{
		Kind: kinds.CRD, Version: "v1", OwnPaths: []string{"spec.names"},
		Owners: schemasWithRules,
		Sections: []policy.Section{
			{Path: rulesKey + ".*", Slots: []policy.Slot{{Path: "rule", Role: rule}, {Path: "messageExpression", Role: message}}},
		},
		Strict: true, Validated: true, Adapt: checkRules,
	}},
	Check: func(r *policy.Review) {
		droppedFields(r)
		immutableBypass(r)
		for _, root := range policy.Descend(r.Doc.Root, "spec.versions.*.schema.openAPIV3Schema") {
			loosePatterns(r, root)
		}
	},
}

var (
	rule = &policy.Role{
		Name: "rule", Purpose: policy.Rule, Inputs: inputs, Results: []*cel.Type{cel.BoolType},
		IfTrue: "Admit", IfFalse: "Refuse", CostLimit: celconfig.PerCallLimit,
	}
	message = &policy.Role{
		Name: "message expression", Purpose: policy.Message, Inputs: inputs, Results: []*cel.Type{cel.StringType},
		CostLimit: celconfig.PerCallLimit,
	}
)

var inputs = []*policy.Input{
	{Name: "self", Doc: "The value that this schema describes.", Declare: declareSelf},
	{
		Name: "oldSelf", Doc: "The stored value. A rule that reads it runs only on an update in which both values exist.",
		Declare: declareSelf,
		In:      func(site *policy.Site) bool { return !site.OptionalOldSelf },
	},
	{
		Name: "oldSelf", Doc: "The stored value, as an optional that is empty if there is none.",
		Declare: func(d *policy.Declarer) *cel.Type { return cel.OptionalType(declareSelf(d)) },
		In:      func(site *policy.Site) bool { return site.OptionalOldSelf },
	},
}

func declareSelf(d *policy.Declarer) *cel.Type {
	if d.Self == nil {
		return cel.DynType
	}
	return d.Object(d.Self)
}

// droppedFields reports the field of a CRD's versions that some target does not keep by default. It accepts the CRD all the same.
func droppedFields(r *policy.Review) {
	for _, field := range policy.Descend(r.Doc.Root, "spec.versions.*.selectableFields") {
		if since := release.SelectableFields.Since(); r.Version < since {
			r.Report(diag.New(diag.NeedsVersion, field.Key.Location(),
				"`%s` needs Kubernetes 1.%d; the target, 1.%d, drops it", field.Name, since, r.Version).As(diag.Warning))
		}
	}
}
