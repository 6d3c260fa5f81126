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

func (l *bdd) slot(question [3]cond) *result {
	return &l.recent[hash(question[0], question[1], question[2])&(len(l.recent)-1)]
}

func hash(a, b, c cond) int {
	return int((uint64(a)*0x9e3779b97f4a7c15 + uint64(b)*0xc2b2ae3d27d4eb4f + uint64(c)*0x165667b19e3779f9) >> 33)
}

// step takes one step from the budget, and reports whether there was one.
func (l *bdd) step() bool {
	if l.left == 0 {
		return false
	}
	const largestCache = 1 << 19
	if l.left, l.spent = l.left-1, l.spent+1; l.spent > len(l.recent)/2 && len(l.recent) < largestCache {
		l.recent = make([]result, 4*len(l.recent))
	}
	return true
}

// keyGroups is the first group of the keys of maps. A computed value is in the highest group of its operands.
const keyGroups = 1 << 24

// newAtom ranks the atoms of one group together: diagrams stay small when related facts are neighbours.
// Keys rank below all else, so that what they share, such as whether there are labels at all, is decided once.
func (l *bdd) newAtom(group int, a atom) cond {
	if group >= keyGroups {
		group -= 2 * keyGroups
	}
	l.atoms = append(l.atoms, &a)
	return l.makeNode(decision{int64(group)<<32 | int64(len(l.atoms)-1), never, always})
}

func (l *bdd) and(a, b cond) cond    { return l.ifElse(a, b, never) }
func (l *bdd) or(a, b cond) cond     { return l.ifElse(a, always, b) }
func (l *bdd) not(a cond) cond       { return l.ifElse(a, never, always) }
func (l *bdd) andNot(a, b cond) cond { return l.ifElse(b, never, a) }

func condOf(holds bool) cond {
	if holds {
		return always
	}
	return never
}

// ifElse is "if test then yes else no".
func (l *bdd) ifElse(test, yes, no cond) cond {
	l.left = max(l.left, l.allowance)
	return l.recurseIfElse(test, yes, no)
}

func (l *bdd) recurseIfElse(test, yes, no cond) cond {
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
		return l.recurseIfElse(test, always, no)
	case no == test:
		return l.recurseIfElse(test, yes, never)
	}
	key := [3]cond{test, yes, no}
	if known := l.slot(key); known.question == key {
		return known.answer
	}
	if !l.step() {
		return undecided
	}
	top := max(l.decisions[test].rank, l.decisions[yes].rank, l.decisions[no].rank)
	t, y, n := l.split(test, top), l.split(yes, top), l.split(no, top)
	d := decision{top, l.recurseIfElse(t.no, y.no, n.no), l.recurseIfElse(t.yes, y.yes, n.yes)}
	if d.no == undecided || d.yes == undecided {
		return undecided
	}
	answer := l.makeNode(d)
	*l.slot(key) = result{key, answer}
	return answer
}

// overlap reports whether two conditions may hold at once, without building that condition.
func (l *bdd) overlap(a, b cond) bool {
	l.left = max(l.left, l.allowance)
	return l.intersect(a, b)
}

func (l *bdd) intersect(a, b cond) bool {
	if a <= undecided || b <= undecided || a == b {
		return a != never && b != never
	}
	key := [3]cond{a, b, never}
	if known := l.slot(key); known.question == key {
		return known.answer != never
	}
	top := max(l.decisions[a].rank, l.decisions[b].rank)
	x, y := l.split(a, top), l.split(b, top)
	if !l.step() || l.intersect(x.yes, y.yes) || l.intersect(x.no, y.no) {
		return true
	}
	*l.slot(key) = result{key, never}
	return false
}

func (l *bdd) split(c cond, on int64) decision {
	if l.decisions[c].rank == on {
		return l.decisions[c]
	}
	return decision{on, c, c}
}

func (l *bdd) makeNode(d decision) cond {
	if d.no == d.yes {
		return d.no
	}
	if 2*len(l.decisions) > len(l.numbers) {
		l.numbers = make([]cond, 4*len(l.numbers))
		l.decisions = slices.Grow(l.decisions, len(l.numbers)/2+1-len(l.decisions))
		for c := undecided + 1; int(c) < len(l.decisions); c++ {
			*l.numberOf(l.decisions[c]) = c
		}
	}
	number := l.numberOf(d)
	if *number == never {
		*number, l.decisions = cond(len(l.decisions)), append(l.decisions, d)
	}
	return *number
}

// numberOf finds the entry of a decision in the hash table, or the free one that it would get.
func (l *bdd) numberOf(d decision) *cond {
	for i := hash(cond(d.rank), d.no, d.yes); ; i++ {
		if entry := &l.numbers[i&(len(l.numbers)-1)]; *entry == never || l.decisions[*entry] == d {
			return entry
		}
	}
}

func (l *bdd) atomOf(c cond) *atom { return l.atoms[uint32(l.decisions[c].rank)] }

// support adds to a set the atoms that a condition depends on.
func (l *bdd) support(c cond, atoms map[*atom]bool) {
	seen := map[cond]bool{never: true, always: true, undecided: true}
	var visit func(cond)
	visit = func(c cond) {
		if !seen[c] {
			seen[c] = true
			atoms[l.atomOf(c)] = true
			visit(l.decisions[c].no)
			visit(l.decisions[c].yes)
		}
	}
	visit(c)
}

// holdsOfNothing reports whether a condition may hold where every atom is false.
func (l *bdd) holdsOfNothing(c cond) bool {
	for c > undecided {
		c = l.decisions[c].no
	}
	return c != never
}

// example gives facts that make a condition true, with as little set in the request as it can.
func (l *bdd) example(c cond) []Fact {
	var facts []Fact
	for c > undecided {
		d := l.decisions[c]
		holds := d.no == never
		if fact, ok := l.atomOf(c).fact(holds); ok {
			facts = append(facts, fact)
		}
		if c = d.no; holds {
			c = d.yes
		}
	}
	return facts
}
