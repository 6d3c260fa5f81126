package flow

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A typo must neither hide the warnings beside it, nor cause any by being a guard that does not work. So a node with
// a type error is some value that guards nothing, and only the places that it may be meant to guard are let off.

// mistaken is the value of a node with a type error. If there is no telling what it is meant to guard, it guards everything.
func (w *walker) mistaken(n *policy.Node) value {
	if mayGuardAnything(n) || isTestedForPresence(n) && w.meantPlaces[w.at(n)] == nil {
		return unknown()
	}
	return w.opaque(always, types.DynType, w.newTerm(len(w.groups)))
}

// discriminators tell requests or the forms of an object apart, and so decide what else there is.
var discriminators = append([]string{"operation", "subResource", "requestSubResource", "type"}, kindFields...)

func mayGuardAnything(n *policy.Node) bool {
	path := pathAround(n)
	if n.Kind == policy.Ident && (path == n || resembles(n.Name, "variables")) || n.IsVariable() || source.IsPlaceholder(n.Name) ||
		resembles(n.Name, discriminators...) || n.Kind == policy.Call && resembles(n.Name, "hasValue") {
		return true
	}
	for part := range path.All() {
		if part.Kind == policy.Select && slices.Contains(discriminators, part.Name) {
			return true
		}
	}
	return false
}

func resembles(name string, others ...string) bool {
	return slices.Contains(others, name) || diag.Suggest(name, others) != ""
}

// pathAround gives the whole of a path such as a.b[c], given any step of it.
func pathAround(n *policy.Node) *policy.Node {
	for n.Parent != nil && n.Parent.Target == n && (n.Parent.Kind == policy.Select || n.Parent.Kind == policy.Index) {
		n = n.Parent
	}
	return n
}

func isTestedForPresence(n *policy.Node) bool {
	path := pathAround(n)
	user := path.Parent
	return user != nil && (user.Name == "has" || user.Name == "hasValue" || user.Name == operators.In && user.Args[1] == path)
}

// isMisspeltHas reports whether a call is most likely the macro.
func (w *walker) isMisspeltHas(n *policy.Node) bool {
	return n.Target == nil && len(n.Args) == 1 && n.Args[0].Kind == policy.Select && resembles(n.Name, "has") &&
		w.expr.Function(n.Name) == nil
}

// meantField finds the place that a field with a type error is a near miss of, and notes it. It may give nil.
func (w *walker) meantField(n *policy.Node, from variant, name string) *term {
	if !w.hasTypeError[w.at(n)] {
		return nil
	}
	meant := diag.Suggest(name, fieldNames(from.Schema))
	if meant == "" {
		return nil
	}
	t := w.field(from.term, meant)
	w.meantPlaces[w.at(n)] = appendNew(w.meantPlaces[w.at(n)], t.path)
	return t
}

// noteKeysOf is for a call of no known function, which may be meant to look for a key of a map.
func (w *walker) noteKeysOf(n *policy.Node, operands []value) {
	for _, operand := range slices.Concat(operands...) {
		if operand.term != nil && operand.CEL.Kind() == types.MapKind {
			w.meantPlaces[w.at(n)] = appendNew(w.meantPlaces[w.at(n)], operand.term.path+"[")
		}
	}
}

// followsFromTypo reports whether a finding is on the path of a mistake, or about what one may be meant to guard.
func (u *unit) followsFromTypo(e *Expression, f *Finding) bool {
	isAbout := func(place string) bool {
		rest, isBelow := strings.CutPrefix(f.Path, place)
		return isBelow && place != "" && (rest == "" || rest[0] == '.' || rest[0] == '[' || strings.HasSuffix(place, "["))
	}
	for at := range u.hasTypeError {
		// One validation does not guard another.
		canGuard := at.expr == e || e.Is(policy.Variable, policy.Message) || !at.expr.Is(policy.Validation, policy.Message) ||
			u.dialect().StopsAtFirst
		if at.expr == e && pathAround(at.node) == pathAround(f.Node) || canGuard && slices.ContainsFunc(u.meantPlaces[at], isAbout) {
			return true
		}
	}
	return false
}
