package search

import (
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A loop is a macro that goes through a list or a map.
type loop struct {
	term
	names []string
	// test says whether an item counts, and transform what becomes of it. Either may be nil.
	test, transform *policy.Node
}

func loopOf(t term) (l loop, ok bool) {
	if t.Kind != policy.Macro || t.Target == nil {
		return l, false
	}
	l.term = t
	last, variables := len(t.Args)-1, t.LoopVariables()
	switch t.Name {
	case "all", "exists", "exists_one", "existsOne", "filter":
		l.test = t.Args[last]
	case "map", "transformList", "transformMap":
		if l.transform = t.Args[last]; last > len(variables) {
			l.test = t.Args[last-1]
		}
	default:
		return l, false
	}
	for _, variable := range variables {
		l.names = append(l.names, variable.Name)
	}
	return l, true
}

// A round is one turn of a loop. Its variables follow their item through later edits.
type round struct {
	scope
	member
}

func (d *draft) rounds(l loop) (rounds []round, ok bool) {
	over := d.eval(l.target())
	members, ok := d.members(over, l.asRule())
	_, isMap := over.Val.(traits.Mapper)
	for _, m := range members {
		item := func(other *draft) value {
			switch {
			case other == d:
				return m.item
			case m.item.isWhole() && over.items == nil || m.item.isWhole() && isContainer(m.item.Val):
				return other.read(m.item.at, l.asRule())
			}
			return other.child(other.eval(l.target()), m.key, l.asRule())
		}
		rounds = append(rounds, round{l.enter(func(*draft) value { return constant(m.key) }, item, isMap), m})
	}
	return rounds, ok
}

func isContainer(v ref.Val) bool {
	_, ok := v.(traits.Container)
	return ok
}

func (l loop) enter(key, item func(*draft) value, isMap bool) scope {
	switch {
	case len(l.names) == 2:
		return l.bind(l.names[0], key).bind(l.names[1], item)
	case isMap:
		return l.bind(l.names[0], key)
	}
	return l.bind(l.names[0], item)
}

func (d *draft) macro(t term) value {
	switch t.Name {
	case "has":
		field := t.arg(0)
		if field.IsVariable() {
			return constant(types.True)
		}
		holder := d.eval(field.target())
		if holder.failed() || holder.Val == types.NullValue {
			return holder.asFailure()
		}
		found := d.child(holder, d.key(field), t.asRule())
		return constant(types.Bool(!found.failed() && found.Val != types.OptionalNone))
	case "optMap", "optFlatMap":
		if optional, ok := d.eval(t.target()).Val.(*types.Optional); !ok || !optional.HasValue() {
			return d.eval(t.target())
		}
		return asOptional(d.eval(t.unwrapped()))
	}
	l, ok := loopOf(t)
	if !ok {
		return failure("%s is not followed", t.Name)
	}
	rounds, ok := d.rounds(l)
	if !ok {
		return d.eval(t.target()).asFailure()
	}
	if l.Name == "all" || l.Name == "exists" {
		return d.quantify(l, rounds)
	}
	return d.collect(l, rounds)
}

// unwrapped is the body of optMap or optFlatMap.
func (t term) unwrapped() term {
	return t.bind(t.Args[0].Name, func(d *draft) value {
		v := d.eval(t.target())
		if optional, ok := v.Val.(*types.Optional); ok {
			v.Val = optional.GetValue()
		}
		return v
	}).term(t.Args[1])
}

func (d *draft) quantify(l loop, rounds []round) value {
	absorbing := l.Name == "exists"
	result := constant(types.Bool(!absorbing))
	for _, r := range rounds {
		if outcome := d.eval(r.term(l.test)); outcome.is(absorbing) {
			return constant(outcome.Val)
		} else if outcome.failed() {
			result.Val = outcome.Val
		}
	}
	return result
}

func (d *draft) collect(l loop, rounds []round) value {
	var items []value
	entries := map[ref.Val]ref.Val{}
	for _, r := range rounds {
		passes := constant(types.True)
		if l.test != nil {
			passes = d.eval(r.term(l.test))
		}
		item := r.binding(l.names[0]).in(d)
		if l.transform != nil && passes.is(true) {
			item = d.eval(r.term(l.transform))
		}
		if i := slices.IndexFunc([]value{passes, item}, value.failed); i >= 0 {
			return constant([]value{passes, item}[i].Val)
		}
		if passes.is(true) {
			items, entries[r.key] = append(items, item), item.Val
		}
	}
	switch l.Name {
	case "exists_one", "existsOne":
		return constant(types.Bool(len(items) == 1))
	case "transformMap":
		return constant(types.NewRefValMap(types.DefaultTypeAdapter, entries))
	}
	return listOf(items)
}
