package cost

import (
	"slices"

	"github.com/google/cel-go/checker"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/validation"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const (
	// unboundedText is the size of a string that fills a request.
	unboundedText     = uint64(celconfig.MaxRequestSizeBytes - 2)
	bytesPerCharacter = 4
)

// Rules estimates the expressions of a CRD as the servers of some releases do, and gives the budget of each version's schema.
func Rules(expressions []policy.Expression, releases release.Set) ([]Estimate, []Budget) {
	var estimates []Estimate
	var budgets []Budget
	for i, e := range expressions {
		m := &costing{recost: func(r resizing) uint64 { return ruleCost(e, r) }, differences: inEstimates}
		estimates = append(estimates, newEstimate(e, validation.StaticEstimatedCostLimit, releases, m))
		if i == 0 || e.Version != expressions[i-1].Version {
			name := "the rules of version " + e.Version.Get("name").Str()
			budgets = append(budgets, Budget{Budget: policy.Budget{Name: name, Limit: validation.StaticEstimatedCRDCostLimit}})
		}
		last := &budgets[len(budgets)-1]
		last.Parts = append(last.Parts, estimates[i])
	}
	return estimates, budgets
}

func ruleCost(e policy.Expression, r resizing) uint64 {
	if e.Self == nil {
		return 0
	}
	once := r.oneRun(e)
	if !e.Is(policy.Rule) {
		return once // The server counts a message once, however many values fail.
	}
	return multiply(once, r.runs(e))
}

func (r resizing) oneRun(e policy.Expression) uint64 {
	compute := func() uint64 {
		return estimate(e, r, func(node checker.AstNode) *checker.SizeEstimate { return r.sizeAt(e, node.Path()) })
	}
	if r.isResized() || isInMetadata(e.Owner) {
		return compute()
	}
	type asDeclared release.Behavior
	return policy.Derived(e.Compiled, asDeclared(r.behavior), compute)
}

// sizeAt follows cel-go's path from self. Like the server, it does not look at which variable starts the path.
func (r resizing) sizeAt(e policy.Expression, path []string) *checker.SizeEstimate {
	if len(path) == 0 {
		return nil
	}
	declared, node := e.Self, e.Owner
	for _, step := range path[1:] {
		switch step {
		case "@items", "@values":
			declared, node = declared.ElemType, elementOf(node)
		case "@keys":
			declared, node = declared.KeyType, nil
		default:
			field := declared.Fields[step]
			if field == nil {
				return nil
			}
			name, _ := apiservercel.Unescape(step)
			declared, node = field.Type, node.At("properties", name)
		}
		if declared == nil {
			return nil
		}
	}
	size := uint64(declared.MaxElements)
	if limit, isName := impliedNameLength(e.Owner, path[1:]); isName {
		if r.behavior.Before(release.NameSize) {
			return atMost(unboundedText)
		}
		size = min(size, limit*bytesPerCharacter)
	}
	if r.behavior.Before(release.IntOrStringSize) && isIntOrString(node) {
		return atMost(unboundedText)
	}
	place := Place{node}
	if bound, ok := r.bound(place); ok {
		if place.Keyword() == "maxLength" && node.Get("format").Str() != "byte" {
			bound *= bytesPerCharacter
		}
		return atMost(bound)
	}
	return atMost(size)
}

func (r resizing) bound(place Place) (uint64, bool) {
	if r.consulted != nil && place.Keyword() != "" {
		r.consulted(place)
	}
	bound, ok := r.bounds[place]
	return bound, ok
}

// runs is how many values of one object a rule may run on. Under any list or map
// with no bound, that is as many of the smallest value as fit in a request.
func (r resizing) runs(e policy.Expression) uint64 {
	runs, bounded := uint64(1), true
	for _, container := range containersOf(e.Site) {
		bound, ok := r.bound(container)
		if !ok {
			bound, ok = container.Bound()
		}
		runs, bounded = multiply(runs, bound), bounded && ok
	}
	if !bounded {
		return uint64(celconfig.MaxRequestSizeBytes / (e.Self.MinSerializedSize + 1))
	}
	return runs
}

// containersOf lists the lists and maps that a rule's schema node is inside, innermost first.
func containersOf(site *policy.Site) []Place {
	var containers []Place
	for _, step := range slices.Backward(schema.StepsTo(site.Owner)) {
		if keyword := (Place{step.From}).Keyword(); keyword == "maxItems" || keyword == "maxProperties" {
			containers = append(containers, Place{step.From})
		}
	}
	return containers
}

// Runs gives the lists and maps for each of whose values a CRD's rule is counted, innermost first.
func (e Estimate) Runs() []Place {
	if !e.Expression.Is(policy.Rule) {
		return nil
	}
	return containersOf(e.Expression.Site)
}

func elementOf(node *source.Node) *source.Node {
	if node.Get("type").Str() == "array" {
		return node.Get("items")
	}
	return node.Get("additionalProperties")
}
