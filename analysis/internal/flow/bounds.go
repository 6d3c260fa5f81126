package flow

import (
	"math"
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
)

// A bound is the claim that a number is below a limit, or at most that.
type bound struct {
	limit  float64
	strict bool
}

func (b bound) admits(number float64) bool { return number < b.limit || number == b.limit && !b.strict }

func (b bound) implies(other bound) bool { return other.admits(b.limit) || b == other }

type boundFact struct {
	bound
	holds cond
}

// maxBounds is how many bounds of one term know of each other. More would make the diagrams large.
const maxBounds = 8

var mirrored = map[string]string{
	operators.Less: operators.Greater, operators.LessEquals: operators.GreaterEquals,
	operators.Greater: operators.Less, operators.GreaterEquals: operators.LessEquals,
}

// order tells when a number stands in some order to a constant. It reports false for any other call.
func (w *walker) order(operator string, a, b variant) (holds cond, ok bool) {
	if a.constant != nil {
		operator, a, b = mirrored[operator], b, a
	}
	if mirrored[operator] == "" || a.constant != nil || a.term == nil || b.constant == nil || !isNumber(b.CEL) {
		return never, false
	}
	below := bound{constantKey(b.constant).(float64), operator == operators.Less || operator == operators.GreaterEquals}
	if math.Abs(below.limit) > 1<<52 || math.IsNaN(below.limit) { // Larger integers may round to the same float.
		return never, false
	}
	if a.CEL.Kind() == types.IntKind && below.strict {
		below = bound{limit: math.Ceil(below.limit) - 1}
	}
	if holds = never; !a.positive || below.admits(1) {
		holds = w.below(a.term, below)
	}
	if operator == operators.Greater || operator == operators.GreaterEquals {
		return w.not(holds), true
	}
	return holds, true
}

// below holds when a term is within a bound. It agrees with the bounds and the values that the term has been compared with.
func (w *walker) below(t *term, b bound) cond {
	if least, most := w.rangeOf(t); b.admits(most) || !b.admits(least) {
		return bdd.Of(b.admits(most))
	}
	if i := slices.IndexFunc(t.bounds, func(known boundFact) bool { return known.bound == b }); i >= 0 {
		return t.bounds[i].holds
	}
	holds := w.fact(t, b)
	if len(t.bounds) == maxBounds {
		return holds
	}
	for _, known := range t.bounds {
		if known.implies(b) {
			holds = w.or(holds, known.holds)
		} else {
			holds = w.and(holds, known.holds)
		}
	}
	for _, number := range t.numbers {
		if b.admits(number) {
			holds = w.or(holds, t.values[number])
		} else {
			holds = w.andNot(holds, t.values[number])
		}
	}
	t.bounds = append(t.bounds, boundFact{b, holds})
	return holds
}

// withinBounds holds when the bounds of a term let it be some number.
func (w *walker) withinBounds(t *term, number float64) cond {
	when := always
	for _, known := range t.bounds {
		if known.admits(number) {
			when = w.and(when, known.holds)
		} else {
			when = w.andNot(when, known.holds)
		}
	}
	return when
}
