// Package ocm is the host of the condition rules in a ManifestWork of Open Cluster Management (OCM). It evaluates
// them as OCM's agent does, and runs the ConditionTest files that say what must come of them.
package ocm

import (
	"github.com/google/cel-go/cel"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Host is OCM's work agent.
var Host = &policy.Host{
	Runner: "OCM", Failure: "makes it fail with %q",
	Libraries: func(int) *cel.Env { return withLiteralChecks() }, Standalone: true,
	ListTests: map[string]string{"hasConditions": "conditions"},
	Kinds:     hostKinds(), Order: policy.InSequence, Subjects: subjectsOf, Check: check,
}

func hostKinds() []*policy.Kind {
	isWellKnown := func(rule *source.Node) bool { return rule.Get("type").Str() == WellKnown }
	rules := policy.Section{Path: "conditionRules.*", NameKey: "condition", Slots: []policy.Slot{
		{Path: "celExpressions.*", Role: conditionRule, Unless: isWellKnown}, {Path: "messageExpression", Role: conditionMessage},
	}}
	var all []*policy.Kind
	for _, kind := range workKinds {
		all = append(all, &policy.Kind{
			Kind: kind.Kind, Version: kind.version, Owners: entriesWithRules, Sections: []policy.Section{rules},
			Fields: kind.fields, Choices: kind.choices(),
		})
	}
	all[0].OwnPaths = []string{"spec.workload"}
	return all
}

func entriesWithRules(root *source.Node) []policy.Site {
	if root == nil {
		return nil
	}
	var owners []policy.Site
	for _, entry := range workOf(root.Doc).Entries() {
		owners = append(owners, policy.Site{Owner: entry.Node})
	}
	return owners
}

// The agent looks at the type of a result only once it has one, so dyn will do.
var (
	conditionRule = &policy.Role{
		Name: "condition rule", Purpose: policy.Condition, Inputs: []*policy.Input{objectInput},
		Results:   []*cel.Type{cel.BoolType, cel.DynType},
		CostLimit: celconfig.PerCallLimit, Budget: &policy.Budget{Name: "the condition rules of one manifest", Limit: manifestBudget},
	}
	conditionMessage = &policy.Role{
		Name: "message expression", Purpose: policy.Message, Inputs: []*policy.Input{objectInput, resultInput},
		Results: []*cel.Type{cel.StringType, cel.DynType},
	}
	objectInput = &policy.Input{Name: "object", Doc: "The manifest as it is in the managed cluster."}
	resultInput = &policy.Input{
		Name: "result", Doc: "Whether the condition holds.", IsVerdict: true,
		Declare: func(*policy.Declarer) *cel.Type { return cel.BoolType },
	}
)
