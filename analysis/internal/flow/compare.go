package flow

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// equality walks == and !=. Values of different types are unequal: a mistake, but no failure.
func (w *walker) equality(n *policy.Node) value {
	yes, no := w.compare(n, w.walk(n.Args[0]), w.walk(n.Args[1]))
	if n.Name == operators.NotEquals {
		return boolean(no, yes)
	}
	return boolean(yes, no)
}

func (w *walker) compare(n *policy.Node, left, right value) (yes, no cond) {
	var clash []Type
	fits, both := false, never
	for _, a := range left {
		for _, b := range right {
			when := w.and(a.when, b.when)
			if when == never {
				continue
			}
			both = w.or(both, when)
			equal, unequal := w.equal(a, b)
			yes, no = w.or(yes, w.and(when, equal)), w.or(no, w.and(when, unequal))
			switch {
			case a.isNull() || b.isNull() || isOptional(a.CEL) && a.held == nil || isOptional(b.CEL) && b.held == nil:
			case canEqual(a.CEL, b.CEL):
				fits = true
			default:
				clash = []Type{a.Type, b.Type}
			}
		}
	}
	if fits {
		w.acceptTypes(w.ownCheck(n), both)
	} else if clash != nil {
		w.rejectTypes(w.ownCheck(n), both, cause{problem: NeverEqual, got: clash})
		if w.subject != nil {
			w.mayFail(both, cause{nodeRef: w.at(n), problem: NeverEqual, got: clash})
		}
	}
	return yes, no
}

// equal tells when two variants are equal and when they are not, whatever their own conditions.
func (w *walker) equal(a, b variant) (yes, no cond) {
	if a.constant != nil {
		a, b = b, a
	}
	switch {
	case a.unknown || b.unknown:
		return always, always
	case a.isEmptyMap != b.isEmptyMap:
		yes = bdd.Of(isEmptyLiteral(a) || isEmptyLiteral(b))
	case isOptional(a.CEL) && isOptional(b.CEL):
		if a.held != nil && b.held != nil {
			return w.equal(*a.held, *b.held)
		}
		yes = bdd.Of(a.held == b.held)
	case a.constant != nil:
		w.noteName(a, b)
		yes = bdd.Of(a.constant.Equal(b.constant) == types.True)
	case b.isNull() && (!isDyn(a.CEL) || a.Schema != nil || a.term != nil && a.term.parent == nil && a.term.path != ""):
		yes = never // If it can be null, it has a variant for that.
	case !canEqual(a.CEL, b.CEL) || a.term == nil:
		yes = never
	case b.constant != nil:
		if n, ok := b.constant.(types.Int); !ok || !a.positive || n > 0 {
			yes = w.is(a.term, b.constant)
		}
	default:
		yes = w.equalTerms(a, b)
	}
	return yes, w.not(yes)
}

func isEmptyLiteral(v variant) bool {
	return v.contents != nil && v.contents.literal != nil && len(v.contents.members) == 0
}

func (w *walker) equalTerms(a, b variant) cond {
	if a.term == b.term {
		return always
	}
	for _, pair := range [][2]variant{{a, b}, {b, a}} {
		if c := pair[0].contents; c != nil && len(c.members) == 0 && isCollection(pair[1]) {
			empty, _ := w.counts(w.contentsOf(pair[1]))
			return empty
		}
	}
	if choices := choicesOf(a.Schema); len(choices) > 0 && len(choices) <= maxVariants && b.term != nil {
		equal := never
		for _, choice := range choices {
			equal = w.or(equal, w.and(w.is(a.term, choice), w.is(b.term, choice)))
		}
		return equal
	}
	if b.term != nil && a.term.id > b.term.id {
		a, b = b, a
	}
	return w.is(w.computed(operators.Equals, a, b), types.True)
}

// noteName remembers the kinds and resources that an expression asks for by name.
func (w *walker) noteName(a, b variant) {
	if w.subject == nil || w.subject.Resource == nil {
		return
	}
	x, _ := a.text()
	y, _ := b.text()
	for _, own := range []string{w.subject.Resource.Kind.Kind, w.subject.Resource.Name} {
		if x == own || y == own {
			w.compared = appendNew(w.compared, x, y)
		}
	}
}

// canEqual reports whether values of two types can be equal at run time, where numbers compare across types.
func canEqual(a, b *types.Type) bool {
	switch {
	case isDyn(a) || isDyn(b) || isNumber(a) && isNumber(b):
		return true
	case a.Kind() != b.Kind():
		return false
	case a.Kind() == types.ListKind || isOptional(a) && isOptional(b):
		return canEqual(a.Parameters()[0], b.Parameters()[0])
	}
	return true
}

func isNumber(typ *types.Type) bool {
	return typ.Kind() == types.IntKind || typ.Kind() == types.UintKind || typ.Kind() == types.DoubleKind
}

func isCollection(v variant) bool {
	return v.CEL.Kind() == types.ListKind || v.CEL.Kind() == types.MapKind
}

// membership walks `in`, which tests a map for a key and a list for an item.
func (w *walker) membership(n *policy.Node) value {
	needles, haystacks := w.walk(n.Args[0]), w.walk(n.Args[1])
	yes, no := never, never
	for _, in := range haystacks {
		var found, missing cond
		switch {
		case in.unknown:
			w.acceptTypes(w.ownCheck(n), in.when)
			found, missing = always, always
		case in.CEL.Kind() == types.ListKind:
			found, missing = w.inList(n, w.under(in.when, needles), in)
		case in.CEL.Kind() == types.MapKind || isDyn(in.CEL):
			found, missing = w.inMap(n, needles, in)
		case len(needles) > 0:
			w.failOnTypes(w.ownCheck(n), in.when, cause{problem: NoOverload}, needles[0], in)
		}
		yes, no = w.or(yes, w.and(in.when, found)), w.or(no, w.and(in.when, missing))
	}
	return boolean(yes, no)
}

func (w *walker) inMap(n *policy.Node, keys value, in variant) (yes, no cond) {
	for _, key := range keys {
		pair := in
		if pair.when = w.and(in.when, key.when); pair.when == never {
			continue
		}
		if in.CEL.Kind() == types.MapKind && !canEqual(key.CEL, in.CEL.Parameters()[0]) {
			w.rejectTypes(w.ownCheck(n), pair.when, cause{problem: NeverEqual, got: []Type{key.Type, {CEL: in.CEL.Parameters()[0]}}})
			no = w.or(no, pair.when)
			continue
		}
		l := w.lookUp(n, pair, key, false)
		yes, no = w.or(yes, w.defined(l.found)), w.or(no, l.missing)
	}
	return yes, no
}

func (w *walker) inList(n *policy.Node, needles value, in variant) (yes, no cond) {
	c := w.contentsOf(in)
	no = w.defined(needles)
	firstFailure, firstCheck := len(w.failures), len(w.typeChecks)
	for _, m := range c.members {
		equal, unequal := w.compare(n, needles, m.value)
		yes, no = w.or(yes, w.and(m.when, equal)), w.andNot(no, w.andNot(m.when, unequal))
	}
	if slices.ContainsFunc(w.typeChecks[firstCheck:], func(t typeCheck) bool { return t.cause == nil }) {
		w.failures = w.failures[:firstFailure] // It is enough that some item has the right type.
	}
	if c.more != never {
		for _, needle := range needles {
			other := w.and(w.and(needle.when, c.more), w.is(w.computed(operators.In, needle, in), types.True))
			yes, no = w.or(yes, other), w.andNot(no, other)
		}
	}
	return yes, no
}

// counts tells when there are no members, and when there is exactly one.
func (w *walker) counts(c *contents) (zero, one cond) {
	zero = w.not(c.more)
	for _, m := range c.members {
		zero, one = w.andNot(zero, m.when), w.IfElse(m.when, zero, one)
	}
	return zero, one
}

// size tells 0 and 1 from the rest, which is what guards ask.
func (w *walker) size(v variant) value {
	if v.Schema != nil && v.Schema.Kind == schema.Object && v.contents == nil {
		return w.opaque(v.when, types.IntType, w.computed("size", v))
	}
	zero, one := w.counts(w.contentsOf(v))
	many := variant{when: w.andNot(v.when, w.or(zero, one)), Type: Type{CEL: types.IntType}, term: w.computed("size", v), positive: true}
	return value{constant(w.and(v.when, zero), types.IntZero), constant(w.and(v.when, one), types.IntOne), many}
}
