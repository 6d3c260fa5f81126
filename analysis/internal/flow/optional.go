package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// optionalCall walks the functions that make and take optionals, and reports whether n is one.
func (w *walker) optionalCall(n *policy.Node) (value, bool) {
	if n.Target == nil {
		switch {
		case n.Name == "optional.none" && len(n.Args) == 0:
			return value{none(always)}, true
		case (n.Name == "optional.of" || n.Name == "optional.ofNonZeroValue") && len(n.Args) == 1:
			return w.wrap(w.walk(n.Args[0]), n.Name != "optional.of"), true
		}
		return nil, false
	}
	switch {
	case n.Name == "hasValue" && len(n.Args) == 0:
		held, empty := w.openOptional(n)
		return boolean(w.defined(held), empty), true
	case n.Name == "value" && len(n.Args) == 0:
		held, empty := w.openOptional(n)
		if !slices.ContainsFunc(held, func(v variant) bool { return v.term == nil || v.term.schema == nil }) && len(held) > 0 {
			w.mayFail(empty, cause{nodeRef: w.at(n), problem: EmptyOptional, term: held[0].term})
			if w.absentIsEmpty {
				held = append(held, w.emptyValue(empty, held[0].Schema))
			}
		}
		return held, true
	case n.Name == "orValue" && len(n.Args) == 1 && w.dialect().PlainOrValue:
		return w.plainOrValue(n), true
	case (n.Name == "orValue" || n.Name == "or") && len(n.Args) == 1:
		held, empty := w.openOptional(n)
		fallback := w.branch(n.Args[0], empty, w.andNot(empty, w.defined(held)))
		if n.Name == "or" {
			held = w.wrap(held, false)
		} else {
			w.checkDefault(n.Args[0], held, fallback)
		}
		return slices.Concat(held, w.under(empty, fallback)), true
	}
	return nil, false
}

// plainOrValue walks an orValue that gives back a receiver which is no optional.
func (w *walker) plainOrValue(n *policy.Node) value {
	receiver := w.walk(n.Target)
	isPlain := func(v variant) bool { return !v.unknown && !isOptional(v.CEL) }
	held, empty := w.unwrap(slices.DeleteFunc(slices.Clone(receiver), isPlain))
	fallback := w.walk(n.Args[0])
	w.checkDefault(n.Args[0], held, fallback)
	plain := slices.DeleteFunc(slices.Clone(receiver), func(v variant) bool { return !isPlain(v) })
	return slices.Concat(plain, held, w.under(empty, fallback))
}

func (w *walker) wrap(v value, unlessZero bool) value {
	var result value
	for _, one := range v {
		switch {
		case one.unknown:
			result = append(result, one)
		case unlessZero && one.isNull():
			result = append(result, none(one.when))
		case unlessZero:
			zero := w.is(w.computed("is zero", one), types.True)
			result = append(result, none(w.and(one.when, zero)))
			one.when = w.andNot(one.when, zero)
			fallthrough
		default:
			result = append(result, some(one))
		}
	}
	return result
}

// openOptional walks the receiver of a call or macro that must be an optional.
func (w *walker) openOptional(n *policy.Node) (held value, empty cond) {
	v := w.walk(n.Target)
	for _, one := range v {
		if isOptional(one.CEL) || isDyn(one.CEL) {
			w.acceptTypes(w.ownCheck(n), one.when)
		} else if n.Name != "orValue" && n.Name != "or" || !one.isNull() {
			w.failOnTypes(w.ownCheck(n), one.when, cause{problem: NoOverload}, one)
		}
	}
	return w.unwrap(v)
}

// unwrap tells what an optional holds, and when it is empty.
func (w *walker) unwrap(v value) (held value, empty cond) {
	for _, one := range v {
		switch {
		case one.held != nil:
			held = append(held, one.content())
		case one.unknown || isDyn(one.CEL):
			held, empty = append(held, w.under(one.when, unknown())...), w.or(empty, one.when)
		case isOptional(one.CEL):
			empty = w.or(empty, one.when)
		}
	}
	return held, empty
}

// checkDefault finds a default that is a scalar of another type than the field that it stands in for.
func (w *walker) checkDefault(n *policy.Node, held, fallback value) {
	if len(held) == 0 || len(fallback) != 1 || w.subject == nil || isPrinted(n.Parent) {
		return
	}
	given := fallback[0]
	fits := func(v variant) bool {
		return v.isNull() || canEqual(v.CEL, given.CEL) || isCollection(v) && isCollection(given)
	}
	if !given.isNull() && !slices.ContainsFunc(held, fits) {
		w.mayFail(always, cause{nodeRef: w.at(n), problem: WrongDefault, got: []Type{held[0].Type, given.Type}})
	}
}

// isPrinted reports whether a value is only made into text, for which any type will do.
func isPrinted(n *policy.Node) bool {
	call := n.Parent
	if call != nil && call.Kind == policy.Entry {
		call = call.Parent.Parent
	}
	return call != nil && call.Kind == policy.Call && (call.Name == "string" || call.Name == "format")
}

// mapOptional walks optMap and optFlatMap.
func (w *walker) mapOptional(n *policy.Node) value {
	held, empty := w.openOptional(n)
	full := w.defined(held)
	w.bind(n.Args[0], held)
	result := w.under(full, w.branch(n.Args[1], full, w.andNot(full, empty)))
	w.locals = w.locals[:len(w.locals)-1]
	if n.Name == "optMap" {
		result = w.wrap(result, false)
	}
	return append(result, none(empty))
}
