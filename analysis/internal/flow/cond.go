package flow

import (
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/bdd"
)

// A cond is a condition on the request.
type cond = bdd.Cond

const never, always, undecided = bdd.Never, bdd.Always, bdd.Undecided

// An atom is a fact about the request that may be true or false, whatever the others are.
type atom struct {
	claim claim
	term  *term
	value ref.Val
}

type claim uint8

const (
	unexplained claim = iota
	isPresent
	hasItems
	hasValue
)

// conds builds conditions on atoms. The rank of an atom has its group in the high half, and its index in the low one.
type conds struct {
	*bdd.Builder
	atoms []*atom
}

// keyGroups is the first group of the keys of maps. A computed value is in the highest group of its operands.
const keyGroups = 1 << 24

// newAtom ranks the atoms of one group together: diagrams stay small when related facts are neighbours.
// Keys rank below all else, so that what they share, such as whether there are labels at all, is decided once.
func (dd *conds) newAtom(group int, a atom) cond {
	if group >= keyGroups {
		group -= 2 * keyGroups
	}
	dd.atoms = append(dd.atoms, &a)
	return dd.NewVariable(int64(group)<<32 | int64(len(dd.atoms)-1))
}

func (dd *conds) and(a, b cond) cond    { return dd.And(a, b) }
func (dd *conds) or(a, b cond) cond     { return dd.Or(a, b) }
func (dd *conds) not(a cond) cond       { return dd.Not(a) }
func (dd *conds) andNot(a, b cond) cond { return dd.AndNot(a, b) }

// split gives the first atom that a condition asks about, and what remains of it either way.
func (dd *conds) split(c cond) (_ *atom, no, yes cond) {
	rank, no, yes := dd.Top(c)
	return dd.atoms[uint32(rank)], no, yes
}

// support adds to a set the atoms that a condition depends on.
func (dd *conds) support(c cond, atoms map[*atom]bool) {
	seen := map[cond]bool{never: true, always: true, undecided: true}
	var visit func(cond)
	visit = func(c cond) {
		if !seen[c] {
			first, no, yes := dd.split(c)
			seen[c], atoms[first] = true, true
			visit(no)
			visit(yes)
		}
	}
	visit(c)
}

// example gives facts that make a condition true, with as little set in the request as it can.
func (dd *conds) example(c cond) []Fact {
	var facts []Fact
	for c > undecided {
		first, no, yes := dd.split(c)
		holds := no == never
		if fact, ok := first.fact(holds); ok {
			facts = append(facts, fact)
		}
		if c = no; holds {
			c = yes
		}
	}
	return facts
}
