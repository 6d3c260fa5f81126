package ocm

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// namedIn picks the conditions that an `expect` is about.
func (a answer) namedIn(expect *source.Node) []condition {
	return slices.DeleteFunc(slices.Clone(a.Conditions), func(c condition) bool { return expect.Get(c.Type) == nil })
}

// hits counts what a case exercises. A false expression counts as such only if it decides a condition that is expected.
func (s *testSuite) hits(ctx context.Context, got answer, expected []condition) coverage.Hits {
	var deciders []*source.Node
	for _, c := range expected {
		for i, origin := range c.origins() {
			otherwise := slices.Clone(c.origins())
			otherwise[i].Status = statusTrue
			if origin.Status == statusFalse && !origin.errored() && rolledUpStatus(otherwise) != c.Status {
				deciders = append(deciders, origin.decider)
			}
		}
	}
	return s.counter().Of(s.steps(ctx, got.Conditions...), deciders)
}

func (s *testSuite) counter() coverage.Counter {
	counter := coverage.Counter{Host: Host, Subject: s.work.spec.Doc.Root, Prover: &s.prover}
	for _, crd := range s.crds {
		counter.Definitions = append(counter.Definitions, crd.Root)
	}
	return counter
}
