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

// isDemanded reports whether a rule can only gain from a test being true.
// `a ? b : true` counts as `!a || b`, and `a ? true : b` as `a || b`.
func isDemanded(test *policy.Node) bool {
	top, negated := polarity(test)
	for isOperandOf(top, operators.Conditional) {
		choice := top.Parent
		if choice.Args[1].Value != types.True && choice.Args[2].Value != types.True {
			return false
		}
		outer, flipped := polarity(choice)
		top, negated = outer, negated != flipped != (choice.Args[2].Value == types.True)
	}
	return top.Parent == nil && !negated
}
