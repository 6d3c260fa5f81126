// Package meaning proves that expressions mean the same, however they are spelt.
//
// It evaluates an expression on an unknown request. A value is a list of cases, each a term under a condition. A term stands
// for whatever some calls and reads give, a failure included, and one spelling gives one term. All that is known of a term is
// that it may be true, false, or neither. So two expressions whose conditions are equal give the same result on every
// request, while two whose conditions differ may still do so. Cost limits are left aside.
//
// Package flow knows more of a request, but does not track every failure, which a proof of equality needs.
package meaning

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

const (
	// steps is the budget of each expression, and allowance that of each later operation on its conditions.
	steps, allowance = 200_000, 2_000
	// mostCases bounds those of a value, and mostVisits the nodes that one expression may visit while it unrolls loops.
	mostCases, mostVisits = 16, 20_000
)

// A Logic holds terms and conditions, which can be compared only within it. It is not safe for concurrent use.
type Logic struct {
	*bdd.Builder
	terms  map[string]*term
	facts  map[string]bdd.Cond
	visits int
}

// New makes a Logic.
func New() *Logic {
	return &Logic{Builder: bdd.New(allowance), terms: map[string]*term{}, facts: map[string]bdd.Cond{}}
}

// Fact gives a condition of which nothing is known: the same one for the same words.
func (l *Logic) Fact(words ...any) bdd.Cond {
	key := fmt.Sprintf("%#v", words)
	if _, known := l.facts[key]; !known {
		l.facts[key] = l.NewVariable(int64(len(l.facts)))
	}
	return l.facts[key]
}

// Truth tells when something is true and when it is false. Otherwise it fails.
type Truth struct{ True, False bdd.Cond }

// Decided reports whether both conditions could be built.
func (t Truth) Decided() bool { return t.True != bdd.Undecided && t.False != bdd.Undecided }

func (t Truth) not() Truth { return Truth{t.False, t.True} }

// Both is CEL's &&, in which a false operand absorbs a failure of the other.
func (l *Logic) Both(a, b Truth) Truth { return Truth{l.And(a.True, b.True), l.Or(a.False, b.False)} }

// A Scope says what the names in some expressions stand for.
type Scope struct {
	// Identities tell apart what one name, such as `params`, stands for in different scopes.
	Identities map[string]string
	// Texts has the places, such as "object.kind", whose text is known.
	Texts map[string]string
	// Variables are those of a policy, in order.
	Variables []policy.Expression

	values map[*policy.Site]value
}

// Truth evaluates a condition.
func (l *Logic) Truth(e policy.Expression, in *Scope) Truth { return l.truth(l.evaluate(e, in)) }

// Identity is the same for two expressions only if their values are.
func (l *Logic) Identity(e policy.Expression, in *Scope) int { return l.collapse(l.evaluate(e, in)).id }

func (l *Logic) evaluate(e policy.Expression, in *Scope) value {
	l.Refill(steps)
	l.visits = 0
	return evaluation{Logic: l, Scope: in, expression: e}.eval(e.Root)
}

// A term is a value with an identity.
type term struct {
	id       int
	constant ref.Val // of a scalar that is known
	items    []*term // of a list of such scalars; not nil for an empty one
	held     *term   // of an optional that has a value
	path     string  // of a place that is reached by names alone
	// plain is set if neither it nor any part of it can be an optional.
	plain bool
}

// A value is a term under each of some conditions, which exclude each other. Where none holds, it is a failure.
type value []oneCase

type oneCase struct {
	when bdd.Cond
	*term
}

func only(t *term) value { return value{{bdd.Always, t}} }

// term gives the one term for a function of some others.
func (l *Logic) term(function string, operands ...*term) *term {
	key := fmt.Appendf(nil, "%q", function)
	for _, operand := range operands {
		key = fmt.Append(key, " ", operand.id)
	}
	if l.terms[string(key)] == nil {
		l.terms[string(key)] = &term{id: len(l.terms)}
	}
	return l.terms[string(key)]
}

// unique gives a term that equals no other.
func (l *Logic) unique() *term { return l.term(fmt.Sprint("unique ", len(l.terms))) }

func (l *Logic) constant(v ref.Val) *term {
	t := l.term(fmt.Sprintf("constant %s %#v", v.Type().TypeName(), v.Value()))
	t.constant, t.plain = v, true
	return t
}

func (l *Logic) truthOf(t *term) Truth {
	if t.constant != nil {
		return Truth{bdd.Of(t.constant == types.True), bdd.Of(t.constant == types.False)}
	}
	isTrue := l.Fact("true", t.id)
	return Truth{isTrue, l.AndNot(l.Fact("false", t.id), isTrue)}
}

func (l *Logic) truth(v value) (all Truth) {
	for _, c := range v {
		one := l.truthOf(c.term)
		all = Truth{l.Or(all.True, l.And(c.when, one.True)), l.Or(all.False, l.And(c.when, one.False))}
	}
	return all
}

func (l *Logic) boolean(t Truth) value {
	return l.merged(value{{t.True, l.constant(types.True)}, {t.False, l.constant(types.False)}})
}

func (l *Logic) under(when bdd.Cond, v value) (narrowed value) {
	for _, c := range v {
		narrowed = append(narrowed, oneCase{l.And(when, c.when), c.term})
	}
	return narrowed
}

// merged has each term once, in order.
func (l *Logic) merged(v value) (cases value) {
	slices.SortStableFunc(v, func(a, b oneCase) int { return cmp.Compare(a.id, b.id) })
	for _, c := range v {
		if last := len(cases) - 1; last >= 0 && cases[last].term == c.term {
			cases[last].when = l.Or(cases[last].when, c.when)
		} else if c.when != bdd.Never {
			cases = append(cases, c)
		}
	}
	if len(cases) > mostCases {
		return only(l.collapse(cases))
	}
	return cases
}

// collapse gives one term for a whole value.
func (l *Logic) collapse(v value) *term {
	if len(v) == 1 && v[0].when == bdd.Always {
		return v[0].term
	}
	key, plain := []byte("cases"), true
	for _, c := range v {
		if c.when == bdd.Undecided {
			return l.unique()
		}
		key, plain = fmt.Append(key, " ", c.when, c.id), plain && c.plain
	}
	t := l.term(string(key))
	t.plain = plain
	return t
}

// strictly applies what fails if any of its operands does, to each choice of their cases.
func (l *Logic) strictly(apply func(operands ...*term) value, operands ...value) (result value) {
	choices := 1
	for i, operand := range operands {
		if choices*len(operand) > mostCases {
			operands[i] = only(l.collapse(operand))
		}
		choices *= len(operands[i])
	}
	var choose func(when bdd.Cond, chosen []*term)
	choose = func(when bdd.Cond, chosen []*term) {
		if len(chosen) == len(operands) {
			result = append(result, l.under(when, apply(chosen...))...)
			return
		}
		for _, c := range operands[len(chosen)] {
			if both := l.And(when, c.when); both != bdd.Never {
				choose(both, append(slices.Clip(chosen), c.term))
			}
		}
	}
	choose(bdd.Always, nil)
	return l.merged(result)
}
