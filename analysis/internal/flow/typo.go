package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// mistaken is the value of a node with a type error. An unknown value guards everything, which would hide the rest of the
// expression's warnings. So a misspelt field is only some value, unless it may be meant to tell requests apart.
func (w *walker) mistaken(n *policy.Node) value {
	names := namesOnPath(n)
	tellsApart := resembles(n.Name, discriminators...) ||
		slices.ContainsFunc(names, func(name string) bool { return slices.Contains(discriminators, name) })
	if len(names) < 2 || tellsApart || resembles(names[0], "variables") {
		return unknown()
	}
	return w.opaque(always, types.DynType, w.newTerm(len(w.groups)))
}

var discriminators = append([]string{"operation", "subResource", "requestSubResource", "type"}, kindFields...)

func resembles(name string, others ...string) bool {
	return slices.Contains(others, name) || diag.Suggest(name, others) != ""
}

// namesOnPath lists the names in the whole of a path such as a.b.c, given any step of it. It gives none for another node.
func namesOnPath(n *policy.Node) (names []string) {
	if n.Kind != policy.Select && n.Kind != policy.Ident {
		return nil
	}
	isStep := func(n *policy.Node) bool { return n != nil && (n.Kind == policy.Select || n.Kind == policy.Index) }
	for isStep(n.Parent) && n.Parent.Target == n {
		n = n.Parent
	}
	for ; isStep(n); n = n.Target {
		name := n.Name
		if n.Kind == policy.Index {
			name, _ = n.Args[0].StringValue()
		}
		names = append(names, name)
	}
	names = append(names, n.Name)
	slices.Reverse(names)
	return names
}

// mayBeGuardedByTypo reports whether a path with a mistake in it names the field that a finding misses, in an expression
// that can guard it. One validation does not guard another.
func (u *unit) mayBeGuardedByTypo(e *Expression, f *Finding) bool {
	isMissed := func(name string) bool { return f.Name != "" && resembles(name, f.Name) }
	for at := range u.hasTypeError {
		canGuard := at.expr == e || e.Is(policy.Variable, policy.Message) || !at.expr.Is(policy.Validation, policy.Message) ||
			u.dialect().StopsAtFirst
		if canGuard && slices.ContainsFunc(namesOnPath(at.node), isMissed) {
			return true
		}
	}
	return false
}
