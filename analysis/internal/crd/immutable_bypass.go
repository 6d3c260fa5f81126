package crd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// immutableBypass reports a transition rule whose value can be removed in one update and set anew in the next.
func immutableBypass(r *policy.Review) {
	if r.Doc.IsFragment() {
		return
	}
	rules := map[*source.Node][]policy.Expression{}
	for _, e := range r.Expressions {
		if e.Is(policy.Rule) {
			rules[e.Owner] = append(rules[e.Owner], e)
		}
	}
	reported := map[*source.Node]bool{}
	for _, e := range r.Expressions {
		if !e.Is(policy.Rule) || e.OptionalOldSelf || e.Checked == nil || e.Root.Mention("oldSelf") == nil {
			continue
		}
		self := r.World.Catalog.RuleType(e.Owner)
		if field, owner := removable(self, rules); field != nil && !reported[field.Node()] && !allowsClearing(e, self) {
			reported[field.Node()] = true
			r.Report(bypassed(e, self, field, owner))
		}
	}
}

// allowsClearing reports whether a rule lets a string be emptied and set again, so that removing it gains nothing.
func allowsClearing(e policy.Expression, self *schema.Type) bool {
	if self == nil || self.Kind != schema.String || self.MinSize > 0 || len(self.Enum) > 0 && !slices.Contains(self.Enum, any("")) {
		return false
	}
	program, err := e.Env.Program(e.Checked)
	allows := func(from, to string) bool {
		result, _, _ := program.Eval(map[string]any{"oldSelf": from, "self": to})
		return result == types.True
	}
	return err == nil && allows("a", "") && allows("", "b")
}

// removable finds the nearest field at or above self that an update may drop unseen, and the object that has it.
// Removing an item of a list or map is what those are for, and a whole status is its controller's to drop.
func removable(self *schema.Type, rules map[*source.Node][]policy.Expression) (*schema.Field, *schema.Type) {
	for t := self; t != nil && t.Parent != nil && t.Parent.Kind == schema.Object; t = t.Parent {
		if t != self && t.Path == "status" {
			break
		}
		field := t.Parent.Property(t.Node.Name)
		if field.Presence == schema.Optional && !watched(field, t.Parent, rules) && !t.Parent.Node.Get("required").Templated() {
			return field, t.Parent
		}
	}
	return nil, nil
}

// watched reports whether a rule further up may notice the field's removal: a transition
// rule that names it or compares something that holds it, or a rule that demands it.
// One that is true whenever the field is removed does not count.
func watched(field *schema.Field, owner *schema.Type, rules map[*source.Node][]policy.Expression) bool {
	for above := owner; above != nil; above = above.Parent {
		for _, e := range rules[above.Node] {
			if passes, decided := afterRemoval(e.Root, field, above); passes && decided {
				continue
			}
			transition := e.Root.Mention("oldSelf") != nil
			for node := range e.Root.All() {
				switch {
				case node.Kind == policy.Select && (node.Name == field.Name || node.Name == field.JSONName):
					if holder := node.Target.SchemaFrom(above); holder != nil && holder != owner {
						continue // It is another field of that name.
					}
					if transition || above == owner && demanded(node, owner, rules) {
						return true
					}
				case transition && node.Name == operators.Equals && holds(node.Args[0].SchemaFrom(above), owner) &&
					holds(node.Args[1].SchemaFrom(above), owner):
					return true
				}
			}
		}
	}
	return false
}

// afterRemoval gives the value of a condition where oldSelf has a field and self has not, if that decides it.
func afterRemoval(n *policy.Node, field *schema.Field, self *schema.Type) (value, decided bool) {
	switch {
	case n == nil:
	case n.Kind == policy.Macro && n.Name == "has" && n.Args[0].SchemaFrom(self) == field.Type():
		for n = n.Args[0]; n.Target != nil; {
			n = n.Target
		}
		return n.Name == "oldSelf", true
	case n.Name == operators.LogicalNot:
		value, decided = afterRemoval(n.Args[0], field, self)
		return !value, decided
	case n.IsLogical():
		decisive := n.Name == operators.LogicalOr
		left, leftDecided := afterRemoval(n.Args[0], field, self)
		right, rightDecided := afterRemoval(n.Args[1], field, self)
		if leftDecided && left == decisive || rightDecided && right == decisive {
			return decisive, true
		}
		return !decisive, leftDecided && rightDecided
	case n.Name == operators.Conditional:
		if value, decided = afterRemoval(n.Args[0], field, self); decided && value {
			return afterRemoval(n.Args[1], field, self)
		} else if decided {
			return afterRemoval(n.Args[2], field, self)
		}
	case n.Kind == policy.Literal:
		return n.Value == types.True, true
	}
	return false, false
}

// demanded reports whether a selection is the has() of a rule that is false without it: always, or under a condition
// that no update can change.
func demanded(selection *policy.Node, self *schema.Type, rules map[*source.Node][]policy.Expression) bool {
	test := selection.Parent
	if test == nil || test.Name != "has" {
		return false
	}
	for ; test.Parent != nil; test = test.Parent {
		switch outer := test.Parent; {
		case outer.Name == operators.LogicalAnd:
		case outer.Name == operators.Conditional && test != outer.Args[0] && isFixed(outer.Args[0], self, rules):
		case outer.Name == operators.LogicalOr && isFixed(outer.Args[1-slices.Index(outer.Args, test)], self, rules):
		default:
			return false
		}
	}
	return true
}

// isFixed reports whether a condition reads only fields that are always there and have a transition rule.
func isFixed(condition *policy.Node, self *schema.Type, rules map[*source.Node][]policy.Expression) bool {
	isTransition := func(e policy.Expression) bool { return e.Root.Mention("oldSelf") != nil }
	for n := range condition.All() {
		if n.Kind == policy.Select && n.Target.IsRoot("self") {
			field := self.Field(n.Name)
			if field == nil || field.Presence == schema.Optional || !slices.ContainsFunc(rules[field.Node()], isTransition) {
				return false
			}
		}
	}
	return true
}

func holds(outer, inner *schema.Type) bool {
	for inner != nil && inner != outer {
		inner = inner.Parent
	}
	return inner != nil
}

func bypassed(e policy.Expression, self *schema.Type, field *schema.Field, owner *schema.Type) diag.Diagnostic {
	subject := fmt.Sprintf("`%s` is optional", field.JSONName)
	if field.Type() != self {
		subject = fmt.Sprintf("`%s` is inside the optional `%s`", self.Node.Name, field.JSONName)
	}
	d := diag.New(diag.ImmutableBypass, e.Location(e.Root.Span).FirstLines(),
		"%s, and this rule runs only when it is in both the old and the new object: one update can remove it, "+
			"and the next set it to anything; "+
			"make it required, or add `has(self.%s) || !has(oldSelf.%[2]s)` to the rules of its parent", subject, field.Name)
	// Hardly anyone sends an object with no spec at all, and only its own controller writes a status.
	if path := field.Type().Path; path == "spec" || path == "status" || strings.HasPrefix(path, "status.") {
		d = d.As(diag.Info)
	}
	addRule := func(title, rule, message string) {
		entry := source.Ordered{{Key: "rule", Value: fmt.Sprintf(rule, field.Name)}, {Key: "message", Value: field.JSONName + message}}
		d = d.WithChanges(title+field.JSONName, owner.Node.Author().Append(rulesKey, entry))
	}
	addRule("Forbid removing ", "has(self.%s) || !has(oldSelf.%[1]s)", " cannot be removed once it is set")
	addRule("Forbid adding or removing ", "has(self.%s) == has(oldSelf.%[1]s)", " cannot be added or removed")
	if !field.Type().Nullable {
		d = d.WithChanges("Make "+field.JSONName+" required", owner.Node.Author().Append("required", field.JSONName))
	}
	return d
}
