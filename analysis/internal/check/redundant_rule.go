package check

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// restatesMatch reports whether a condition only asserts what sort of object a request is about, or the values of an enum.
// If that is always true, what its author wanted holds. `!=`, or a test of the operation, forbids requests that the policy never gets.
func (x *expression) restatesMatch(n *policy.Node) bool {
	switch {
	case n.IsLogical():
		return x.restatesMatch(n.Args[0]) && x.restatesMatch(n.Args[1])
	case n.Name != operators.Equals && n.Name != operators.In:
		return false
	}
	field, value := n.Args[0], n.Args[1]
	if n.Name == operators.Equals && field.IsConstant() {
		field, value = value, field
	}
	hasEnum := func(typ *schema.Type) bool { return typ.Node != nil && len(typ.Enum) > 0 }
	outcome, isFixed := x.Info(n).Always()
	canHold := outcome || !isFixed && x.Info(n).Reached()
	return canHold && value.IsConstant() && (namesKind(field) || slices.ContainsFunc(schemasOf(x.Expression, field), hasEnum))
}

// namesKind recognises an object's kind and apiVersion, and the parts of a request's kind and resource.
func namesKind(n *policy.Node) bool {
	switch {
	case n.Kind != policy.Select:
		return false
	case n.Target.IsRoot("object") || n.Target.IsRoot("oldObject"):
		return n.Name == "kind" || n.Name == "apiVersion"
	}
	return n.Target.Kind == policy.Select && n.Target.Target.IsRoot("request") && (n.Target.Name == "kind" || n.Target.Name == "resource")
}

// meetsLeastCount reports whether a rule asks for at least so many fields, as AtLeastOneOf does, and every object has them.
func (x *expression) meetsLeastCount() bool {
	outcome, isFixed := x.Info(x.Root).Always()
	return isFixed && outcome && (x.Root.Name == operators.GreaterEquals || x.Root.Name == operators.Greater) && x.Root.Args[1].IsConstant()
}

// isCoveredByDefault recognises the dead rule `!has(self.a) ? then : true`, where the rule for a's default demands the same.
func (x *expression) isCoveredByDefault(test *policy.Node) bool {
	if !x.OnSchema() || !isOperandOf(test, operators.LogicalNot) {
		return false
	}
	demand := demandIf(x.Root, func(premise *policy.Node) bool { return premise == test.Parent })
	if demand == nil {
		return false
	}
	field := test.Args[0]
	for _, e := range x.pass.Flow.Expressions {
		if e.Owner != x.Owner || !e.Is(policy.Rule) || e.Root == nil || e.Root.Mention("oldSelf") != nil {
			continue
		}
		other := &expression{Expression: e}
		var holdsOfDefault func(*policy.Node) bool
		holdsOfDefault = func(n *policy.Node) bool {
			switch {
			case n.Name == operators.LogicalAnd:
				return holdsOfDefault(n.Args[0]) && holdsOfDefault(n.Args[1])
			case n.Name != operators.Equals && (n.Kind != policy.Macro || n.Name != "has"),
				other.code(n.Args[0].Span) != x.code(field.Span):
				return false
			}
			return n.Name == "has" || n.Args[1].Value != nil && n.Args[1].Value.Value() == x.Info(field).Fields[0].Default
		}
		if same := demandIf(e.Root, holdsOfDefault); same != nil && other.code(same.Span) == x.code(demand.Span) {
			return true
		}
	}
	return false
}

// demandIf gives the `then` of `premise ? then : true` if a test picks the premise, or else nil.
func demandIf(rule *policy.Node, picks func(premise *policy.Node) bool) *policy.Node {
	if rule.Name == operators.Conditional && rule.Args[2].Value == types.True && picks(rule.Args[0]) {
		return rule.Args[1]
	}
	return nil
}
