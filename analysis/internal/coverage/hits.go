// Package coverage counts the ways in which tests made each rule go, and each branch of its &&, || and ?:.
package coverage

import (
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Hits are what one request exercised. They keep none of its objects. The zero value is empty.
type Hits struct {
	subjects []*source.Node
	sites    map[*source.Node]*siteHits
}

// Recorded tells hits that were counted from the zero value.
func (h Hits) Recorded() bool { return h.sites != nil }

type siteHits struct {
	Tally
	cost     uint64
	branches map[source.Span]Tally // by the span of the condition, in its expression
}

// A Tally counts runs by their result. For a mutation, true means that it changed the object.
// A variable or a message that is not a boolean counts as true.
type Tally struct{ True, False, Failed int }

// Runs is the sum.
func (t Tally) Runs() int { return t.True + t.False + t.Failed }

func (t Tally) plus(other Tally) Tally {
	return Tally{t.True + other.True, t.False + other.False, t.Failed + other.Failed}
}

func tallyOf(value ref.Val) Tally {
	switch {
	case value == nil:
		return Tally{}
	case types.IsError(value):
		return Tally{Failed: 1}
	case value == types.False:
		return Tally{False: 1}
	}
	return Tally{True: 1}
}

// Untested stands for policies that no test names.
func Untested(subjects []*source.Node) Hits { return Hits{subjects: subjects} }

// Of counts what a trace shows.
func Of(trace *admission.Trace) Hits {
	hits := Hits{trace.UnderTest, map[*source.Node]*siteHits{}}
	for _, e := range trace.Rules {
		hits.add(e)
	}
	for _, visit := range trace.Visits {
		for _, e := range visit.Evaluations {
			hits.add(e)
		}
	}
	return hits
}

func (h Hits) add(e admission.Evaluation) {
	run := &siteHits{Tally: tallyOf(e.Value), cost: e.Cost, branches: map[source.Span]Tally{}}
	if e.Err != nil {
		run.Tally = Tally{Failed: 1}
	} else if e.IsMutation() {
		run.Tally = tallyOf(types.Bool(e.Changed))
	}
	if conditions := conditionsOf(e.Root); len(conditions) > 0 {
		for frame := range e.Steps.All() {
			for _, condition := range conditions {
				run.branches[condition.Span] = run.branches[condition.Span].plus(tallyOf(frame.Computed(condition)))
			}
		}
	}
	h.sites[e.Node] = h.sites[e.Node].merge(run)
}

// merge adds to a sum, which may be nil, and never changes other.
func (s *siteHits) merge(other *siteHits) *siteHits {
	if s == nil {
		s = &siteHits{branches: map[source.Span]Tally{}}
	}
	s.Tally, s.cost = s.plus(other.Tally), max(s.cost, other.cost)
	for span, tally := range other.branches {
		s.branches[span] = s.branches[span].plus(tally)
	}
	return s
}

// conditionsOf lists what can send an expression one way or the other: the operands of && and ||
// that are not made of further ones, and the conditions of ?:.
func conditionsOf(root *policy.Node) []*policy.Node {
	var conditions []*policy.Node
	for node := range root.All() {
		parent := node.Parent
		if parent == nil || parent.Kind != policy.Operator || node.Kind == policy.Literal || node.IsLogical() {
			continue
		}
		if parent.IsLogical() || parent.Name == operators.Conditional && parent.Args[0] == node {
			conditions = append(conditions, node)
		}
	}
	return conditions
}
