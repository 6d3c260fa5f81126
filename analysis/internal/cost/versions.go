package cost

import (
	"slices"

	"github.com/google/cel-go/checker"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
)

// The differences in the estimate by which a server accepts an expression, and in what it counts when one runs.
var (
	inEstimates = []release.Difference{
		release.EqualityEstimate, release.DynSize, release.OptionalScalarSize, release.OptMapSize, release.ComputedItemSize,
		release.IntOrStringSize, release.MatchesCost, release.NameSize,
	}
	inRuns = []release.Difference{release.LibraryCost, release.MatchesCost, release.PrefixCost}
)

// On gives the same constraint for other versions.
func (c Constraint) On(versions release.Set) Constraint {
	c.Parts = slices.Clone(c.Parts)
	for i, part := range c.Parts {
		c.Parts[i] = part.On(versions)
	}
	return c
}

// Within leaves out the parts that are over their own limit.
func (c Constraint) Within() Constraint {
	return Constraint{slices.DeleteFunc(slices.Clone(c.Parts), Estimate.Over), c.Limit}
}

// Broken reports whether the parts cost more than the limit.
func (c Constraint) Broken() bool { return Total(c.Parts) > c.Limit }

// Differences gives those for which the parts cost more on one version than on another.
func (c Constraint) Differences(dearer, cheaper int) []release.Difference {
	among := c.Parts[0].differences
	high, low := release.BehaviorOf(dearer, among), release.BehaviorOf(cheaper, among)
	costOn := func(behavior release.Behavior) uint64 { return sum(c.Parts, resizing{behavior: behavior}) }
	// Each test is for when the one before finds none: one difference is enough, or it takes several together.
	for _, counts := range []func(release.Difference) bool{
		func(d release.Difference) bool { return costOn(high.Flipped(d)) <= c.Limit },
		func(d release.Difference) bool { return costOn(low.Flipped(d)) > c.Limit },
		func(d release.Difference) bool { return costOn(high.Flipped(d)) < costOn(high) },
	} {
		found := slices.DeleteFunc(slices.Clone(among), func(d release.Difference) bool {
			return high.Before(d) == low.Before(d) || !counts(d)
		})
		if len(found) > 0 {
			return found
		}
	}
	return nil
}

// Doubts is for a host that makes its own estimate, which only the linked release can. It gives the differences by which
// some of the versions may come to another verdict, as a rough estimate shows.
func (e Estimate) Doubts() (doubts []release.Difference) {
	if e.Expression.Host.Estimate == nil || len(e.Expression.Issues) > 0 || e.versions == release.Default {
		return nil
	}
	linked := roughCost(e.Expression, 0)
	for _, d := range e.versions.Differing(inEstimates) {
		older := roughCost(e.Expression, release.Behavior(0).Flipped(d))
		mayPass := e.Over() && older < linked
		mayFail := !e.Over() && older > linked && older > e.Limit/10
		if mayPass || mayFail {
			doubts = append(doubts, d)
		}
	}
	return doubts
}

// roughCost gives one size to all that is read from the host's inputs.
func roughCost(e policy.Expression, behavior release.Behavior) uint64 {
	return estimate(e, resizing{behavior: behavior}, func(node checker.AstNode) *checker.SizeEstimate {
		if path := node.Path(); len(path) > 0 && e.Declares(path[0]) {
			return atMost(uint64(Sizes{}.OrDefaults().Characters))
		}
		return nil
	})
}
