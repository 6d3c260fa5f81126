// Package coverage counts the ways in which tests made each rule go, and each branch of its &&, || and ?:.
package coverage

import (
	"slices"
	"strings"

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
	prover   *Prover
	// definitions are the CRDs that the test knows.
	definitions []*source.Node
	// hosts read the subjects that are no policies or CRDs.
	hosts policy.Hosts
}

// Recorded tells hits that were counted from the zero value.
func (h Hits) Recorded() bool { return h.sites != nil }

type siteHits struct {
	Tally
	decided  int // cases that would fail if the rule had not been false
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

// Untested stands for policies, or documents of other hosts, that no test names.
func Untested(subjects []*source.Node, hosts policy.Hosts) Hits {
	return Hits{subjects: subjects, prover: &Prover{}, hosts: hosts}
}

// Checks are what a case expects besides its outcome.
type Checks struct {
	// Texts are in the refusal's message, or in warnings.
	Texts []string
	// Policy is where the outcome comes from, or "".
	Policy string
	// Violations is set if it lists every false rule.
	Violations bool
}

// Of counts what a trace shows.
func Of(trace *admission.Trace, checks Checks, prover *Prover) Hits {
	hits := Hits{trace.UnderTest, map[*source.Node]*siteHits{}, prover, trace.Definitions, nil}
	for _, e := range trace.Evaluations() {
		hits.add(e)
	}
	for _, violation := range trace.Result.Violations {
		if site := hits.sites[violation.Rule]; site != nil && checks.notice(trace.Result, violation) {
			site.decided = 1
		}
	}
	return hits
}

// notice reports whether a case would fail if one of its false rules were taken away.
func (c Checks) notice(result *admission.Result, violation admission.Cause) bool {
	// onlyOne reports whether the rule is among the causes that have some property, and no other is.
	onlyOne := func(causes []admission.Cause, has func(admission.Cause) bool) bool {
		return has(violation) && slices.Contains(causes, violation) &&
			!slices.ContainsFunc(causes, func(other admission.Cause) bool { return other.Rule != violation.Rule && has(other) })
	}
	heard := func(text string) bool { return strings.Contains(text, violation.Message) }
	return c.Violations ||
		onlyOne(result.Causes, func(cause admission.Cause) bool { return c.Policy == "" || cause.Policy == c.Policy }) ||
		(heard(result.Message) || slices.ContainsFunc(result.Warnings, heard)) && slices.ContainsFunc(c.Texts, func(text string) bool {
			return onlyOne(result.Violations, func(cause admission.Cause) bool {
				return strings.Contains(cause.Message, text) || strings.Contains(text, cause.Message)
			})
		})
}

// Meets reports whether the request made an expression, or a condition in it, go a way.
func (h Hits) Meets(e policy.Expression, way Way) bool { return h.sites[e.Node].count(e, way) > 0 }

// count accepts nil.
func (s *siteHits) count(e policy.Expression, way Way) int {
	if s == nil {
		return 0
	}
	tally := s.Tally
	if way.Node != e.Root {
		tally = s.branches[way.Node.Span]
	} else if e.Is(policy.Validation, policy.Rule, policy.Condition) {
		tally.False = s.decided
	}
	if way.Outcome {
		return tally.True
	}
	return tally.False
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
	if other == nil {
		return s
	}
	s.Tally, s.decided, s.cost = s.plus(other.Tally), s.decided+other.decided, max(s.cost, other.cost)
	for span, tally := range other.branches {
		s.branches[span] = s.branches[span].plus(tally)
	}
	return s
}
