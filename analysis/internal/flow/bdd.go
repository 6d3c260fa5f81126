package flow

import (
	"math"
	"slices"

	"github.com/google/cel-go/common/types/ref"
)

// A cond is a condition on the request: a node of an ordered binary decision diagram.
// Equal conditions are equal numbers, so one that no request meets is never.
type cond int32

const (
	never cond = iota
	always
	// undecided stands for a condition that was too large to build. It may be any, so nothing is reported on its word.
	undecided
)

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

// A decision is a node of a diagram.
type decision struct {
	// rank names the atom: its group in the high half, and its index in the low one. A higher rank is nearer the root.
	rank    int64
	no, yes cond
}

const terminalRank = math.MinInt64

// A bdd builds conditions as binary decision diagrams, within a budget: some have no small diagram.
type bdd struct {
	decisions []decision
	// numbers is a hash table of the decisions, so that each is made once. A Go map would take a third of the walk.
	numbers []cond
	// recent remembers results, a later one in place of an earlier. That is much cheaper than a map of them all.
	recent []result
	atoms  []*atom
	// spent counts the steps taken from the present budget, and left those that it still has.
	spent, left int
	// allowance is what one operation may take once the budget is used up, so that small conditions stay exact.
	allowance int
}

func newBDD(allowance int) *bdd {
	terminals := slices.Repeat([]decision{{rank: terminalRank}}, int(undecided)+1)
	return &bdd{decisions: terminals, numbers: make([]cond, 64), recent: make([]result, 256), allowance: allowance}
}

type result struct {
	question [3]cond
	answer   cond
}

func (dd *bdd) slot(question [3]cond) *result {
	return &dd.recent[hash(question[0], question[1], question[2])&(len(dd.recent)-1)]
}

func hash(a, b, c cond) int {
	return int((uint64(a)*0x9e3779b97f4a7c15 + uint64(b)*0xc2b2ae3d27d4eb4f + uint64(c)*0x165667b19e3779f9) >> 33)
}

// step takes one step from the budget, and reports whether there was one.
func (dd *bdd) step() bool {
	if dd.left == 0 {
		return false
	}
	const largestCache = 1 << 19
	if dd.left, dd.spent = dd.left-1, dd.spent+1; dd.spent > len(dd.recent)/2 && len(dd.recent) < largestCache {
		dd.recent = make([]result, 4*len(dd.recent))
	}
	return true
}

// keyGroups is the first group of the keys of maps. A computed value is in the highest group of its operands.
const keyGroups = 1 << 24

// newAtom ranks the atoms of one group together: diagrams stay small when related facts are neighbours.
// Keys rank below all else, so that what they share, such as whether there are labels at all, is decided once.
func (dd *bdd) newAtom(group int, a atom) cond {
	if group >= keyGroups {
		group -= 2 * keyGroups
	}
	dd.atoms = append(dd.atoms, &a)
	return dd.makeNode(decision{int64(group)<<32 | int64(len(dd.atoms)-1), never, always})
}

func (dd *bdd) and(a, b cond) cond    { return dd.ifElse(a, b, never) }
func (dd *bdd) or(a, b cond) cond     { return dd.ifElse(a, always, b) }
func (dd *bdd) not(a cond) cond       { return dd.ifElse(a, never, always) }
func (dd *bdd) andNot(a, b cond) cond { return dd.ifElse(b, never, a) }

func condOf(holds bool) cond {
	if holds {
		return always
	}
	return never
}

// ifElse is "if test then yes else no".
func (dd *bdd) ifElse(test, yes, no cond) cond {
	dd.left = max(dd.left, dd.allowance)
	return dd.recurseIfElse(test, yes, no)
}

func (dd *bdd) recurseIfElse(test, yes, no cond) cond {
	switch {
	case test == always || yes == no:
		return yes
	case test == never:
		return no
	case yes == always && no == never:
		return test
	case test == undecided || yes == undecided || no == undecided:
		return undecided
	case yes == test:
		return dd.recurseIfElse(test, always, no)
	case no == test:
		return dd.recurseIfElse(test, yes, never)
	}
	key := [3]cond{test, yes, no}
	if known := dd.slot(key); known.question == key {
		return known.answer
	}
	if !dd.step() {
		return undecided
	}
	top := max(dd.decisions[test].rank, dd.decisions[yes].rank, dd.decisions[no].rank)
	t, y, n := dd.split(test, top), dd.split(yes, top), dd.split(no, top)
	d := decision{top, dd.recurseIfElse(t.no, y.no, n.no), dd.recurseIfElse(t.yes, y.yes, n.yes)}
	if d.no == undecided || d.yes == undecided {
		return undecided
	}
	answer := dd.makeNode(d)
	*dd.slot(key) = result{key, answer}
	return answer
}

// overlap reports whether two conditions may hold at once, without building that condition.
func (dd *bdd) overlap(a, b cond) bool {
	dd.left = max(dd.left, dd.allowance)
	return dd.intersect(a, b)
}

func (dd *bdd) intersect(a, b cond) bool {
	if a <= undecided || b <= undecided || a == b {
		return a != never && b != never
	}
	key := [3]cond{a, b, never}
	if known := dd.slot(key); known.question == key {
		return known.answer != never
	}
	top := max(dd.decisions[a].rank, dd.decisions[b].rank)
	x, y := dd.split(a, top), dd.split(b, top)
	if !dd.step() || dd.intersect(x.yes, y.yes) || dd.intersect(x.no, y.no) {
		return true
	}
	*dd.slot(key) = result{key, never}
	return false
}

func (dd *bdd) split(c cond, on int64) decision {
	if dd.decisions[c].rank == on {
		return dd.decisions[c]
	}
	return decision{on, c, c}
}

func (dd *bdd) makeNode(d decision) cond {
	if d.no == d.yes {
		return d.no
	}
	if 2*len(dd.decisions) > len(dd.numbers) {
		dd.numbers = make([]cond, 4*len(dd.numbers))
		dd.decisions = slices.Grow(dd.decisions, len(dd.numbers)/2+1-len(dd.decisions))
		for c := undecided + 1; int(c) < len(dd.decisions); c++ {
			*dd.numberOf(dd.decisions[c]) = c
		}
	}
	number := dd.numberOf(d)
	if *number == never {
		*number, dd.decisions = cond(len(dd.decisions)), append(dd.decisions, d)
	}
	return *number
}

// numberOf finds the entry of a decision in the hash table, or the free one that it would get.
func (dd *bdd) numberOf(d decision) *cond {
	for i := hash(cond(d.rank), d.no, d.yes); ; i++ {
		if entry := &dd.numbers[i&(len(dd.numbers)-1)]; *entry == never || dd.decisions[*entry] == d {
			return entry
		}
	}
}

func (dd *bdd) atomOf(c cond) *atom { return dd.atoms[uint32(dd.decisions[c].rank)] }

// support adds to a set the atoms that a condition depends on.
func (dd *bdd) support(c cond, atoms map[*atom]bool) {
	seen := map[cond]bool{never: true, always: true, undecided: true}
	var visit func(cond)
	visit = func(c cond) {
		if !seen[c] {
			seen[c] = true
			atoms[dd.atomOf(c)] = true
			visit(dd.decisions[c].no)
			visit(dd.decisions[c].yes)
		}
	}
	visit(c)
}

// holdsOfNothing reports whether a condition may hold where every atom is false.
func (dd *bdd) holdsOfNothing(c cond) bool {
	for c > undecided {
		c = dd.decisions[c].no
	}
	return c != never
}

// onePath narrows a condition to the way of meeting it that example describes.
func (dd *bdd) onePath(c cond) cond {
	if c <= undecided {
		return c
	}
	d := dd.decisions[c]
	if d.no == never {
		return dd.makeNode(decision{d.rank, never, dd.onePath(d.yes)})
	}
	return dd.makeNode(decision{d.rank, dd.onePath(d.no), never})
}

// example gives facts that make a condition true, with as little set in the request as it can.
func (dd *bdd) example(c cond) []Fact {
	var facts []Fact
	for c > undecided {
		d := dd.decisions[c]
		holds := d.no == never
		if fact, ok := dd.atomOf(c).fact(holds); ok {
			facts = append(facts, fact)
		}
		if c = d.no; holds {
			c = d.yes
		}
	}
	return facts
}
