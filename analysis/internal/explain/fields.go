package explain

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/interpret"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// maxFields bounds the fields that one value is traced to.
const maxFields = 64

// A provenance says which fields of the request's object a value comes from.
type provenance struct {
	// fields are the likeliest cause first. If the value is one of them as it stands, isField is set and there is only that.
	fields  []fieldpath.Path
	isField bool
	// items are those of a list that the expression has made.
	items []provenance
}

func fieldAt(path fieldpath.Path) provenance {
	return provenance{fields: []fieldpath.Path{path}, isField: true}
}

func madeOf(parts ...provenance) (whole provenance) {
	for _, part := range parts {
		for _, field := range part.fields {
			isSame := func(other fieldpath.Path) bool { return slices.Equal(other, field) }
			if len(whole.fields) < maxFields && !slices.ContainsFunc(whole.fields, isSame) {
				whole.fields = append(whole.fields, field)
			}
		}
	}
	return whole
}

func listOf(items []provenance, whole provenance) provenance {
	return provenance{fields: whole.fields, items: items}
}

func (p provenance) child(step any) provenance {
	if index, isIndex := step.(int); isIndex && index >= 0 && index < len(p.items) {
		return p.items[index]
	} else if p.isField && step != nil {
		return fieldAt(p.fields[0].Child(step))
	}
	return provenance{fields: p.fields}
}

// A fieldTracer follows the values of one run back to the object.
type fieldTracer struct {
	reader
	// bound has the names that the loops and bindings around the node declare.
	bound *boundName
	// ofVariables keeps a chain of variables from doubling the work at every link.
	ofVariables map[*policy.Site]provenance
}

type boundName struct {
	name  string
	value provenance
	outer *boundName
}

// fields gives the fields of the object that made the run false, or made it fail, the likeliest cause first.
func (r reader) fields() []fieldpath.Path {
	if r.frame == nil {
		return nil
	}
	return fieldTracer{reader: r, ofVariables: map[*policy.Site]provenance{}}.trace(r.Root).fields
}

func (t fieldTracer) bind(name string, value provenance) fieldTracer {
	t.bound = &boundName{name, value, t.bound}
	return t
}

func (t fieldTracer) trace(n *policy.Node) provenance {
	if n == nil {
		return provenance{}
	}
	if variable, ok := t.variable(n); ok {
		if _, known := t.ofVariables[variable.Site]; !known {
			t.ofVariables[variable.Site] = fieldTracer{reader: variable, ofVariables: t.ofVariables}.trace(variable.Root)
		}
		return t.ofVariables[variable.Site]
	}
	switch {
	case n.Kind == policy.Ident:
		return t.name(n.Name)
	case n.Kind == policy.Select:
		return t.trace(n.Target).child(t.jsonName(n.Name))
	case n.Kind == policy.Index:
		if target := t.trace(n.Target); len(target.fields) > 0 || len(target.items) > 0 {
			return target.child(t.step(n.Args[0]))
		}
	case n.IsLogical():
		return t.logical(n)
	case n.Name == operators.Conditional && t.frame.Value(n.Args[0]) != nil && !types.IsError(t.frame.Value(n.Args[0])):
		if branch := t.trace(t.branch(n)); len(branch.fields) > 0 {
			return branch
		}
		return madeOf(t.trace(n.Args[0]))
	case n.IsBind():
		return t.bind(n.Args[0].Name, t.trace(n.Args[1])).trace(n.Args[2])
	case n.Kind == policy.Macro && n.Target != nil:
		return t.loop(n)
	case n.Kind == policy.Call && n.Target != nil && slices.Contains([]string{"orValue", "value"}, n.Name):
		return t.trace(n.Target)
	case n.Kind == policy.Entry && n.Target == nil, n.Kind == policy.Call && (n.Name == "dyn" || n.Name == "optional.of"):
		return t.trace(n.Args[0])
	}
	return t.computed(n)
}

func (t fieldTracer) name(name string) provenance {
	for bound := t.bound; bound != nil; bound = bound.outer {
		if bound.name == name {
			return bound.value
		}
	}
	if name == t.Role.Inputs[0].Name {
		return fieldAt(t.Path)
	}
	return provenance{}
}

// step gives the key or the index that a node came to, or nil.
func (t fieldTracer) step(n *policy.Node) any { return stepOf(t.frame.Value(n)) }

func stepOf(key any) any {
	switch key := key.(type) {
	case types.String:
		return string(key)
	case types.Int:
		return int(key)
	}
	return nil
}

// logical takes the operands that have the value of the whole. Guards come first in an expression, so the last is put first.
func (t fieldTracer) logical(n *policy.Node) provenance {
	value := t.frame.Value(n)
	var deciding []provenance
	for _, operand := range slices.Backward(n.Args) {
		if own := t.frame.Computed(operand); own != nil && (types.IsError(own) && types.IsError(value) || isSameBool(own, value)) {
			deciding = append(deciding, t.trace(operand))
		}
	}
	return madeOf(deciding...)
}

func isSameBool(a, b any) bool {
	value, isBool := a.(types.Bool)
	return isBool && b == value
}

// computed traces an operator, a call or a literal.
func (t fieldTracer) computed(n *policy.Node) provenance {
	var parts []provenance
	for _, operand := range append([]*policy.Node{n.Target}, n.Args...) {
		parts = append(parts, t.trace(operand))
	}
	var items []provenance
	switch {
	case n.Kind == policy.List:
		items = parts[1:]
	case n.Name == operators.Add:
		items = slices.Concat(itemsOf(parts[1], t.frame.Value(n.Args[0])), itemsOf(parts[2], t.frame.Value(n.Args[1])))
	case n.Name == "flatten":
		lists := t.frame.Value(n.Target)
		for i, list := range itemsOf(parts[0], lists) {
			items = append(items, itemsOf(list, lists.(traits.Lister).Get(types.Int(i)))...)
		}
	case n.Name == operators.In && parts[2].isField:
		if _, isMap := t.frame.Value(n.Args[1]).(traits.Mapper); isMap {
			return madeOf(parts[2].child(t.step(n.Args[0])), parts[1])
		}
	}
	// Where an optional item was left out, or a size is not known, the items would be misnumbered.
	if len(items) != sizeOf(t.frame.Value(n)) {
		items = nil
	}
	return listOf(items, madeOf(parts...))
}

func sizeOf(value any) int {
	if list, isList := value.(traits.Lister); isList {
		size, _ := list.Size().(types.Int)
		return int(size)
	}
	return 0
}

func itemsOf(list provenance, value any) []provenance {
	items := make([]provenance, sizeOf(value))
	for i := range items {
		items[i] = list.child(i)
	}
	return items
}

// loop traces a macro with a target to the rounds that decided it, or else to that target.
func (t fieldTracer) loop(n *policy.Node) provenance {
	target, value, rounds := t.trace(n.Target), t.frame.Value(n), t.frame.Rounds(n)
	names, last := n.LoopVariables(), n.Args[len(n.Args)-1]
	if n.Name == "optMap" || n.Name == "optFlatMap" {
		return madeOf(t.bind(names[0].Name, target).trace(last), target)
	}
	var test *policy.Node
	if body := n.Args[len(names):]; len(body) > 1 || isQuantifier(n) || n.Name == "filter" {
		test = body[0]
	}
	var deciding, items []provenance
	for _, round := range rounds {
		inner, item := t, target.child(stepOf(round.Key))
		inner.reader = t.in(round)
		for _, name := range names {
			inner = inner.bind(name.Name, item)
		}
		switch {
		case types.IsError(value):
			if i := slices.IndexFunc(n.Args, func(arg *policy.Node) bool { return types.IsError(round.Computed(arg)) }); i >= 0 {
				return madeOf(inner.trace(n.Args[i]), item)
			}
		case isQuantifier(n):
			if len(rounds) == 1 || decides(n, round, test) {
				deciding = append(deciding, inner.trace(test), item)
			}
		case test == nil:
			items = append(items, inner.trace(last))
		case round.Value(test) == types.True:
			if deciding = append(deciding, inner.trace(test)); test != last {
				item = inner.trace(last)
			}
			items = append(items, item)
		}
	}
	if n.Name == "sortBy" {
		items = nil
	}
	if whole := madeOf(deciding...); len(whole.fields) > 0 {
		return listOf(items, whole)
	}
	return listOf(items, madeOf(target))
}

// decides reports whether a round is one of those that a quantifier looks for.
func decides(quantifier *policy.Node, round *interpret.Frame, test *policy.Node) bool {
	return round.Value(test) == types.Bool(quantifier.Name != "all")
}
