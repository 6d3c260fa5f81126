package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A guard is a test that makes a read safe, and its opposite.
type guard struct{ holds, fails string }

// presenceTests gives the guard for each of some fields or keys.
func (x *expression) presenceTests(reads ...*policy.Node) []guard {
	var guards []guard
	for _, n := range reads {
		if n.Kind == policy.Select {
			test := "has(" + x.code(n.Span) + ")"
			guards = append(guards, guard{test, "!" + test})
		} else {
			key := x.code(n.Args[0].Outer)
			if n.Args[0].Name == operators.Conditional {
				key = "(" + key + ")"
			}
			test := key + " in " + x.code(n.Target.Outer)
			guards = append(guards, guard{test, "!(" + test + ")"})
		}
	}
	return guards
}

// withGuards offers to guard the condition around some reads, both ways: only the author knows which is meant.
func (x *expression) withGuards(d diag.Diagnostic, when string, guards []guard, reads ...*policy.Node) diag.Diagnostic {
	condition := x.conditionAround(reads)
	if condition == nil {
		return d
	}
	var holds, fails []string
	for _, g := range guards {
		holds, fails = append(holds, g.holds+" && "), append(fails, g.fails+" || ")
	}
	ifTrue, ifFalse := x.meanings(condition)
	return d.WithFix(x.fix(ifTrue+" when "+when, false, prefixed(condition, strings.Join(fails, ""), operators.LogicalOr)...)).
		WithFix(x.fix(ifFalse+" when "+when, false, prefixed(condition, strings.Join(holds, ""), operators.LogicalAnd)...))
}

// prefixed joins a guard to a condition, with the parentheses that keep the meaning.
func prefixed(condition *policy.Node, guard, operator string) []source.Edit {
	before, after := guard, ""
	if condition.Kind == policy.Operator &&
		(condition.Name == operators.Conditional || condition.Name == operators.LogicalOr && operator == operators.LogicalAnd) {
		before, after = before+"(", ")"
	}
	if parent := condition.Parent; parent != nil && parent.Kind == policy.Operator && condition.Outer == condition.Span &&
		(parent.Name == operators.LogicalNot || parent.Name == operators.LogicalAnd && operator == operators.LogicalOr) {
		before, after = "("+before, after+")"
	}
	return surround(condition.Span, before, after)
}

// conditionAround finds the smallest condition that holds all of some nodes, or nil.
func (x *expression) conditionAround(nodes []*policy.Node) *policy.Node {
	for n := nodes[0]; n != nil; n = n.Parent {
		if x.isCondition(n) && !slices.ContainsFunc(nodes, func(inner *policy.Node) bool { return !n.Span.Covers(inner.Span) }) {
			return n
		}
		if parent := n.Parent; parent != nil && n != parent.Target &&
			slices.ContainsFunc(parent.LoopVariables(), func(variable *policy.Node) bool {
				return mentions(nodes[0], variable)
			}) {
			break // A guard out here could not name the item.
		}
	}
	return nil
}

func mentions(n, variable *policy.Node) bool {
	for inner := range n.All() {
		if inner.Declaration() == variable {
			return true
		}
	}
	return false
}

// isCondition reports whether a node stands where a bool is asked for.
func (x *expression) isCondition(n *policy.Node) bool {
	parent := n.Parent
	switch {
	case parent == nil:
		types := x.Info(n).Types
		return x.Role.IfTrue != "" ||
			x.Is(policy.Variable) && len(types) == 1 && types[0].String() == "bool"
	case parent.IsBind():
		return n == parent.Args[2] && x.isCondition(parent)
	case parent.Kind == policy.Macro:
		variables := len(parent.LoopVariables())
		tests := slices.Contains([]string{"all", "exists", "exists_one", "existsOne", "filter"}, parent.Name) ||
			len(parent.Args) == variables+2
		return tests && n == parent.Args[variables]
	case parent.Name == operators.Conditional:
		return n == parent.Args[0] || x.isCondition(parent)
	}
	return parent.IsLogical() || parent.Name == operators.LogicalNot
}

// meanings say what it does to the request that a condition is true, and that it is false.
func (x *expression) meanings(n *policy.Node) (ifTrue, ifFalse string) {
	switch top, negated := polarity(n); {
	case top.Parent != nil || x.Role.IfTrue == "":
		return "Take it as true", "Take it as false"
	case negated:
		return x.Role.IfFalse, x.Role.IfTrue
	}
	return x.Role.IfTrue, x.Role.IfFalse
}

// polarity finds the largest condition that can only follow a part of it, and tells whether it goes the other way.
func polarity(n *policy.Node) (top *policy.Node, negated bool) {
	for ; n.Parent != nil; n = n.Parent {
		switch parent := n.Parent; {
		case parent.Name == operators.LogicalNot:
			negated = !negated
		case parent.IsLogical(), parent.Name == operators.Conditional && n != parent.Args[0],
			parent.Kind == policy.Macro && (parent.Name == "all" || parent.Name == "exists"):
		default:
			return n, negated
		}
	}
	return n, negated
}
