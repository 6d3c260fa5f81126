package flow

import "github.com/google/cel-go/common/types/ref"

// A cond is a condition on the request: a node of an ordered binary decision diagram.
// Equal conditions are equal numbers, so one that no request meets is never.
type cond int32

const (
	never cond = iota
	always
)

// An atom is a fact about the request that may be true or false, whatever the others are.
type atom struct {
	rank  int64 // atoms of higher rank are nearer the root of a diagram
	claim claim
	term  *term
	value ref.Val
	// numbers has the conditions that decide on this atom first, by their two branches.
	numbers map[[2]cond]cond
}

type claim uint8

const (
	unexplained claim = iota
	isPresent
	hasItems
	hasValue
)

type decision struct {
	atom    *atom
	no, yes cond
}

// maxSteps bounds the work on diagrams in one walk, since some conditions have no small diagram.
const maxSteps = 250_000

// logic builds conditions. Once it is exhausted its answers mean nothing, and nothing may be reported on their word.
type logic struct {
	decisions []decision
	// recent remembers results, a later one in place of an earlier. That is much cheaper than a map of them all.
	recent    []result
	steps     int
	atoms     int64
	exhausted bool
}

func newLogic() *logic {
	return &logic{decisions: make([]decision, 2, 64), recent: make([]result, 128)}
}

type result struct {
	question [3]cond
	answer   cond
}

func (l *logic) slot(question [3]cond) *result {
	hash := uint32(question[0])*0x9e3779b1 + uint32(question[1])*0x85ebca6b + uint32(question[2])*0xc2b2ae35
	return &l.recent[int(hash>>12)%len(l.recent)]
}

// step counts work, and reports whether there may be more.
func (l *logic) step() bool {
	if l.steps++; l.steps > 2*len(l.recent) {
		l.recent = make([]result, 4*len(l.recent))
	}
	l.exhausted = l.exhausted || l.steps > maxSteps
	return !l.exhausted
}

// newAtom ranks the atoms of one group together: diagrams stay small when related facts are neighbours.
func (l *logic) newAtom(group int, a atom) cond {
	l.atoms++
	a.rank = int64(group)<<32 | l.atoms
	a.numbers = map[[2]cond]cond{}
	return l.decide(decision{&a, never, always})
}

func (l *logic) and(a, b cond) cond    { return l.choose(a, b, never) }
func (l *logic) or(a, b cond) cond     { return l.choose(a, always, b) }
func (l *logic) not(a cond) cond       { return l.choose(a, never, always) }
func (l *logic) unless(a, b cond) cond { return l.choose(b, never, a) }

func certainly(holds bool) cond {
	if holds {
		return always
	}
	return never
}

// choose is "if test then yes else no".
func (l *logic) choose(test, yes, no cond) cond {
	switch {
	case test == always || yes == no:
		return yes
	case test == never:
		return no
	case yes == always && no == never:
		return test
	}
	key := [3]cond{test, yes, no}
	if known := l.slot(key); known.question == key {
		return known.answer
	}
	if !l.step() {
		return test
	}
	top := l.decisions[test].atom
	for _, c := range key[1:] {
		if other := l.decisions[c].atom; other != nil && other.rank > top.rank {
			top = other
		}
	}
	t, y, n := l.split(test, top), l.split(yes, top), l.split(no, top)
	answer := l.decide(decision{top, l.choose(t.no, y.no, n.no), l.choose(t.yes, y.yes, n.yes)})
	*l.slot(key) = result{key, answer}
	return answer
}

// overlap reports whether two conditions can hold at once, without building that condition.
func (l *logic) overlap(a, b cond) bool {
	if a <= always || b <= always || a == b {
		return a != never && b != never
	}
	key := [3]cond{a, b, never}
	if known := l.slot(key); known.question == key {
		return known.answer != never
	}
	top := l.decisions[a].atom
	if other := l.decisions[b].atom; other.rank > top.rank {
		top = other
	}
	x, y := l.split(a, top), l.split(b, top)
	if !l.step() || l.overlap(x.yes, y.yes) || l.overlap(x.no, y.no) {
		return true
	}
	*l.slot(key) = result{key, never}
	return false
}

func (l *logic) split(c cond, on *atom) decision {
	if l.decisions[c].atom == on {
		return l.decisions[c]
	}
	return decision{on, c, c}
}

func (l *logic) decide(d decision) cond {
	if d.no == d.yes {
		return d.no
	}
	number, ok := d.atom.numbers[[2]cond{d.no, d.yes}]
	if !ok {
		number = cond(len(l.decisions))
		l.decisions = append(l.decisions, d)
		d.atom.numbers[[2]cond{d.no, d.yes}] = number
	}
	return number
}

// support adds to a set the atoms that a condition depends on.
func (l *logic) support(c cond, atoms map[*atom]bool) {
	seen := map[cond]bool{never: true, always: true}
	var visit func(cond)
	visit = func(c cond) {
		if !seen[c] {
			seen[c] = true
			atoms[l.decisions[c].atom] = true
			visit(l.decisions[c].no)
			visit(l.decisions[c].yes)
		}
	}
	visit(c)
}

// example gives facts that make a condition true, with as little set in the request as it can.
func (l *logic) example(c cond) []Fact {
	var facts []Fact
	for c > always {
		d := l.decisions[c]
		holds := d.no == never
		if fact, ok := d.atom.fact(holds); ok {
			facts = append(facts, fact)
		}
		if c = d.no; holds {
			c = d.yes
		}
	}
	return facts
}
