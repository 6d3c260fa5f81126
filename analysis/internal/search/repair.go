package search

import (
	"slices"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// A condition is something that must hold of a draft, with the edits that may bring it about.
type condition struct {
	holds   func(*draft) bool
	repairs func(*draft) drafts
}

// met gives the draft itself if the condition holds, and else the repairs that work.
func (c condition) met(d *draft) drafts {
	return later(func() drafts {
		if c.holds(d) {
			return these(d)
		}
		return where(c.repairs(d), c.holds)
	})
}

// breadth is how many ways to meet one condition are followed up before the next.
const breadth = 4

// both meets two conditions. The second may undo the first, which then gets another turn.
func both(d *draft, a, b condition) drafts {
	return each(first(breadth, a.met(d)), func(d *draft) drafts {
		var undone []*draft
		kept := where(first(3*breadth, b.met(d)), func(d *draft) bool {
			holds := a.holds(d)
			if !holds && len(undone) < 2 {
				undone = append(undone, d)
			}
			return holds
		})
		return chain(kept, later(func() drafts {
			return each(slices.Values(undone), func(d *draft) drafts { return where(first(breadth, a.met(d)), b.holds) })
		}))
	})
}

// is says that a term has an outcome.
func (s *search) is(t term, outcome bool) condition {
	return condition{
		holds:   func(d *draft) bool { return d.recall(t).is(outcome) },
		repairs: func(d *draft) drafts { return s.turn(d, t, outcome) },
	}
}

// turn takes a Boolean term apart, down to the tests that edits can change.
func (s *search) turn(d *draft, t term, outcome bool) drafts {
	if definition, ok := d.definition(t); ok {
		return s.turn(d, definition, outcome)
	}
	l, isLoop := loopOf(t)
	switch {
	case t.Kind == policy.Literal || s.exhausted():
		return these()
	case t.isOperator(operators.LogicalNot):
		return s.turn(d, t.arg(0), !outcome)
	case t.IsLogical() && outcome == (t.Name == operators.LogicalAnd):
		return both(d, s.is(t.arg(0), outcome), s.is(t.arg(1), outcome))
	case t.IsLogical():
		// The right operand first: the left one is often only its guard.
		return inTurn(s.is(t.arg(1), outcome).met(d), s.is(t.arg(0), outcome).met(d))
	case t.isOperator(operators.Conditional):
		taken := d.eval(t.arg(0)).is(true)
		by := func(way bool) drafts { return both(d, s.is(t.arg(0), way), s.is(t.branch(way), outcome)) }
		return inTurn(by(taken), by(!taken))
	case isLoop:
		return s.turnLoop(d, l, outcome)
	}
	return s.adjusted(d, t, s.is(t, outcome).holds, mostSteps)
}

func (s *search) turnLoop(d *draft, l loop, outcome bool) drafts {
	rounds, ok := d.rounds(l)
	switch {
	case l.test == nil:
		return these()
	case !ok:
		ranges := func(d *draft) bool { _, ok := d.rounds(l); return ok }
		return each(first(2, s.adjusted(d, l.target(), ranges, mostSteps)), s.is(l.term, outcome).met)
	case l.Name == "all" && !outcome, l.Name == "exists" && outcome:
		return s.oneMore(d, l, outcome)
	case l.Name == "all", l.Name == "exists":
		return s.everyRound(d, l, outcome, 0)
	}
	passing := slices.DeleteFunc(rounds, func(r round) bool { return !d.eval(r.term(l.test)).is(true) })
	switch {
	case !outcome:
		return inTurn(s.oneMore(d, l, true), s.everyRound(d, l, false, 0))
	case len(passing) == 0:
		return s.oneMore(d, l, true)
	}
	return s.everyRound(d, l, false, 1)
}

// oneMore gives the test of a loop an outcome in one more round, old or new.
func (s *search) oneMore(d *draft, l loop, outcome bool) drafts {
	const mostRounds = 8
	rounds, _ := d.rounds(l)
	var ways []drafts
	for _, r := range rounds {
		if test := s.is(r.term(l.test), outcome); len(ways) < mostRounds && !test.holds(d) {
			ways = append(ways, test.met(d))
		}
	}
	return inTurn(append(ways, s.inNewRound(d, l, func(d *draft, r round) drafts { return s.is(r.term(l.test), outcome).met(d) }))...)
}

// everyRound gives the test of a loop an outcome in all rounds but a few, by changing their items or by removing them.
func (s *search) everyRound(d *draft, l loop, outcome bool, spared int) drafts {
	others := func(d *draft) []round {
		rounds, _ := d.rounds(l)
		return slices.DeleteFunc(rounds, func(r round) bool { return d.eval(r.term(l.test)).is(outcome) })
	}
	left := others(d)
	if len(left) <= spared {
		return these(d)
	}
	last := left[len(left)-1]
	ways := chain(first(2*breadth, s.is(last.term(l.test), outcome).met(d)), later(func() drafts {
		return s.allowed(d, d.remove(last.item))
	}))
	return each(where(ways, func(d *draft) bool { return len(others(d)) < len(left) }), func(d *draft) drafts {
		return first(2, s.everyRound(d, l, outcome, spared))
	})
}

// works says that a term does not fail.
func (s *search) works(t term) condition {
	holds := func(d *draft) bool { return !d.eval(t).failed() }
	return condition{holds, func(d *draft) drafts {
		if t.expression.IsMutation() {
			return s.adjusted(d, t, holds, mostSteps)
		}
		return inTurn(s.turn(d, t, true), s.turn(d, t, false))
	}}
}

// fails says that a term fails, though its operands do not.
func (s *search) fails(t term) condition {
	holds := func(d *draft) bool {
		return d.eval(t).failed() && (t.Kind == policy.Macro || !slices.ContainsFunc(t.operands(), func(operand term) bool {
			return d.eval(operand).failed()
		}))
	}
	return condition{holds, func(d *draft) drafts { return s.adjusted(d, t, holds, mostSteps) }}
}

// differs says that a fault changes the value of a node.
func (s *search) differs(n *policy.Node, in scope, f *fault) condition {
	original := in.term(n)
	in.fault = f
	faulty := in.term(n)
	holds := func(d *draft) bool { return f.shows(d.recall(original), d.recall(faulty)) }
	return condition{holds, func(d *draft) drafts {
		if now := d.eval(original); !now.failed() && now.Type() != types.BoolType {
			return inTurn(s.adjusted(d, original, holds, mostSteps), s.adjusted(d, faulty, holds, mostSteps))
		}
		by := func(outcome bool) drafts { return both(d, s.is(original, outcome), s.is(faulty, !outcome)) }
		// One edit may do, also by making the faulty one fail.
		return chain(first(2*breadth, s.turn(d, original, !d.eval(original).is(true))), inTurn(by(true), by(false)))
	}}
}
