// Package bdd builds Boolean functions as ordered binary decision diagrams, within a budget: some have no small diagram.
package bdd

import (
	"math"
	"slices"
)

// A Cond is a condition on some facts: a node of a diagram. Equal conditions are equal numbers, so one that nothing meets is Never.
type Cond int32

// The constants.
const (
	Never Cond = iota
	Always
	// Undecided stands for a condition that was too large to build. It may be any, so nothing is proved on its word.
	Undecided
)

// A decision is a node of a diagram.
type decision struct {
	rank    int64 // names the fact
	no, yes Cond
}

const terminalRank = math.MinInt64

// A Builder holds diagrams. It is not safe for concurrent use.
type Builder struct {
	decisions []decision
	// numbers is a hash table of the decisions, so that each is made once. A Go map would take a third of the time.
	numbers []Cond
	// recent remembers results, a later one in place of an earlier. That is much cheaper than a map of them all.
	recent []result
	// spent counts the steps taken from the present budget, and left those that it still has.
	spent, left int
	allowance   int
}

// New makes a builder. The allowance is what one operation may take once the budget is used up, so that small conditions stay exact.
func New(allowance int) *Builder {
	terminals := slices.Repeat([]decision{{rank: terminalRank}}, int(Undecided)+1)
	return &Builder{decisions: terminals, numbers: make([]Cond, 64), recent: make([]result, 256), allowance: allowance}
}

// Refill starts on a new budget.
func (dd *Builder) Refill(steps int) { dd.left, dd.spent = steps, 0 }

// Spent counts the steps that have been taken from the present budget.
func (dd *Builder) Spent() int { return dd.spent }

type result struct {
	question [3]Cond
	answer   Cond
}

func (dd *Builder) slot(question [3]Cond) *result {
	return &dd.recent[hash(question[0], question[1], question[2])&(len(dd.recent)-1)]
}

func hash(a, b, c Cond) int {
	return int((uint64(a)*0x9e3779b97f4a7c15 + uint64(b)*0xc2b2ae3d27d4eb4f + uint64(c)*0x165667b19e3779f9) >> 33)
}

// step takes one step from the budget, and reports whether there was one.
func (dd *Builder) step() bool {
	if dd.left == 0 {
		return false
	}
	const largestCache = 1 << 19
	if dd.left, dd.spent = dd.left-1, dd.spent+1; dd.spent > len(dd.recent)/2 && len(dd.recent) < largestCache {
		dd.recent = make([]result, 4*len(dd.recent))
	}
	return true
}

// NewVariable gives the condition that one more fact holds. A higher rank is nearer the root, and no two may be equal.
func (dd *Builder) NewVariable(rank int64) Cond { return dd.makeNode(decision{rank, Never, Always}) }

// And holds when both do.
func (dd *Builder) And(a, b Cond) Cond { return dd.IfElse(a, b, Never) }

// Or holds when either does.
func (dd *Builder) Or(a, b Cond) Cond { return dd.IfElse(a, Always, b) }

// Not holds when a does not.
func (dd *Builder) Not(a Cond) Cond { return dd.IfElse(a, Never, Always) }

// AndNot holds when a does and b does not.
func (dd *Builder) AndNot(a, b Cond) Cond { return dd.IfElse(b, Never, a) }

// Of gives a constant.
func Of(holds bool) Cond {
	if holds {
		return Always
	}
	return Never
}

// IfElse is "if test then yes else no".
func (dd *Builder) IfElse(test, yes, no Cond) Cond {
	dd.left = max(dd.left, dd.allowance)
	return dd.recurseIfElse(test, yes, no)
}

func (dd *Builder) recurseIfElse(test, yes, no Cond) Cond {
	switch {
	case test == Always || yes == no:
		return yes
	case test == Never:
		return no
	case yes == Always && no == Never:
		return test
	case test == Undecided || yes == Undecided || no == Undecided:
		return Undecided
	case yes == test:
		return dd.recurseIfElse(test, Always, no)
	case no == test:
		return dd.recurseIfElse(test, yes, Never)
	}
	key := [3]Cond{test, yes, no}
	if known := dd.slot(key); known.question == key {
		return known.answer
	}
	if !dd.step() {
		return Undecided
	}
	top := max(dd.decisions[test].rank, dd.decisions[yes].rank, dd.decisions[no].rank)
	t, y, n := dd.split(test, top), dd.split(yes, top), dd.split(no, top)
	d := decision{top, dd.recurseIfElse(t.no, y.no, n.no), dd.recurseIfElse(t.yes, y.yes, n.yes)}
	if d.no == Undecided || d.yes == Undecided {
		return Undecided
	}
	answer := dd.makeNode(d)
	*dd.slot(key) = result{key, answer}
	return answer
}

// Overlap reports whether two conditions may hold at once, without building that condition.
func (dd *Builder) Overlap(a, b Cond) bool {
	dd.left = max(dd.left, dd.allowance)
	return dd.intersect(a, b)
}

func (dd *Builder) intersect(a, b Cond) bool {
	if a <= Undecided || b <= Undecided || a == b {
		return a != Never && b != Never
	}
	key := [3]Cond{a, b, Never}
	if known := dd.slot(key); known.question == key {
		return known.answer != Never
	}
	top := max(dd.decisions[a].rank, dd.decisions[b].rank)
	x, y := dd.split(a, top), dd.split(b, top)
	if !dd.step() || dd.intersect(x.yes, y.yes) || dd.intersect(x.no, y.no) {
		return true
	}
	*dd.slot(key) = result{key, Never}
	return false
}

func (dd *Builder) split(c Cond, on int64) decision {
	if dd.decisions[c].rank == on {
		return dd.decisions[c]
	}
	return decision{on, c, c}
}

func (dd *Builder) makeNode(d decision) Cond {
	if d.no == d.yes {
		return d.no
	}
	if 2*len(dd.decisions) > len(dd.numbers) {
		dd.numbers = make([]Cond, 4*len(dd.numbers))
		dd.decisions = slices.Grow(dd.decisions, len(dd.numbers)/2+1-len(dd.decisions))
		for c := Undecided + 1; int(c) < len(dd.decisions); c++ {
			*dd.numberOf(dd.decisions[c]) = c
		}
	}
	number := dd.numberOf(d)
	if *number == Never {
		*number, dd.decisions = Cond(len(dd.decisions)), append(dd.decisions, d)
	}
	return *number
}

// numberOf finds the entry of a decision in the hash table, or the free one that it would get.
func (dd *Builder) numberOf(d decision) *Cond {
	for i := hash(Cond(d.rank), d.no, d.yes); ; i++ {
		if entry := &dd.numbers[i&(len(dd.numbers)-1)]; *entry == Never || dd.decisions[*entry] == d {
			return entry
		}
	}
}

// Top gives the rank of the first fact that a condition asks about, and what remains of it either way. It must be no constant.
func (dd *Builder) Top(c Cond) (rank int64, no, yes Cond) {
	d := dd.decisions[c]
	return d.rank, d.no, d.yes
}

// HoldsOfNothing reports whether a condition may hold where every fact is false.
func (dd *Builder) HoldsOfNothing(c Cond) bool {
	for c > Undecided {
		c = dd.decisions[c].no
	}
	return c != Never
}

// OnePath narrows a condition to one way of meeting it, in which as few facts hold as can.
func (dd *Builder) OnePath(c Cond) Cond {
	if c <= Undecided {
		return c
	}
	d := dd.decisions[c]
	if d.no == Never {
		return dd.makeNode(decision{d.rank, Never, dd.OnePath(d.yes)})
	}
	return dd.makeNode(decision{d.rank, dd.OnePath(d.no), Never})
}
