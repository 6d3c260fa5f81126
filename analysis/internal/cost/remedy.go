package cost

import (
	"maps"
	"slices"
	"sort"

	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// Remedy is how bounds in the schema can bring some rules under a limit.
type Remedy struct {
	// Causes are the places whose sizes matter: those with no bound, or if bounding them is not enough, all.
	Causes []Place
	// Choices each fit the limit, with the largest sizes that do. It is empty if no bounds are enough.
	Choices [][]Bound
}

// nameLength is given to strings when they are bounded along with lists: it holds any Kubernetes name.
const nameLength = 253

// A Constraint is a limit on the cost of some expressions together.
type Constraint struct {
	Parts []Estimate
	Limit uint64
}

func (c Constraint) holds(bounds []Bound) bool {
	sizes := make(map[Place]uint64, len(bounds))
	for _, b := range bounds {
		sizes[b.Place] = b.Size
	}
	return total(c.Parts, resizing{bounds: sizes}) <= c.Limit
}

// Remedies gives a remedy for each expression of a CRD's version that is over its limit. Those that depend on the same
// place get the same choices, so that one fix fixes them all and leaves the version within its budget.
func Remedies(version Budget) map[*policy.Site]Remedy {
	remedies := map[*policy.Site]Remedy{}
	var curable []Estimate
	for _, e := range version.Parts {
		if e.Over() {
			remedy := RemedyFor(Constraint{[]Estimate{e}, e.Limit})
			if remedies[e.Expression.Site] = remedy; len(remedy.Choices) > 0 {
				curable = append(curable, e)
			}
		}
	}
	if len(curable) == 0 {
		return remedies
	}
	within := slices.DeleteFunc(slices.Clone(version.Parts), Estimate.Over)
	spare := version.Limit - min(version.Limit, Total(within))
	// A bound can also be larger than what the server assumes without one, and so break a rule that fits today.
	neighbours := map[Place][]Constraint{}
	for _, e := range within {
		c := Constraint{[]Estimate{e}, e.Limit}
		for _, place := range c.places() {
			neighbours[place] = append(neighbours[place], c)
		}
	}
	for _, group := range sharingCauses(curable, remedies) {
		var s search
		var causes []Place
		for _, e := range group {
			s = append(s, Constraint{[]Estimate{e}, e.Limit})
			causes = append(causes, slices.DeleteFunc(slices.Clone(remedies[e.Expression.Site].Causes), func(p Place) bool {
				return slices.Contains(causes, p)
			})...)
		}
		for _, cause := range causes {
			s = append(s, neighbours[cause]...)
		}
		share := Constraint{group, spare / uint64(len(curable)) * uint64(len(group))}
		if choices := append(s, share).choices(causes); len(choices) > 0 {
			for _, e := range group {
				remedies[e.Expression.Site] = Remedy{remedies[e.Expression.Site].Causes, choices}
			}
		}
	}
	return remedies
}

// sharingCauses groups the estimates that a chain of common causes links.
func sharingCauses(estimates []Estimate, remedies map[*policy.Site]Remedy) (groups [][]Estimate) {
	byCause := map[Place][]Estimate{}
	for _, e := range estimates {
		for _, cause := range remedies[e.Expression.Site].Causes {
			byCause[cause] = append(byCause[cause], e)
		}
	}
	grouped := map[*policy.Site]bool{}
	for _, first := range estimates {
		var group []Estimate
		for pending := []Estimate{first}; len(pending) > 0; pending = pending[1:] {
			if e := pending[0]; !grouped[e.Expression.Site] {
				grouped[e.Expression.Site], group = true, append(group, e)
				for _, cause := range remedies[e.Expression.Site].Causes {
					pending = append(pending, byCause[cause]...)
					delete(byCause, cause)
				}
			}
		}
		if len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// RemedyFor searches for the bounds under which one constraint on a CRD holds.
func RemedyFor(c Constraint) Remedy {
	all := c.causes()
	open := slices.DeleteFunc(slices.Clone(all), func(p Place) bool { _, bounded := p.Bound(); return bounded })
	if choices := (search{c}).choices(open); len(choices) > 0 {
		return Remedy{open, choices}
	}
	return Remedy{all, search{c}.choices(all)}
}

// A search looks for bounds that meet all its constraints.
type search []Constraint

// places are those whose size the estimates ask about.
func (c Constraint) places() (asked []Place) {
	total(c.Parts, resizing{bounds: map[Place]uint64{}, consulted: func(p Place) {
		if !slices.Contains(asked, p) && p.Node.Get("enum") == nil {
			asked = append(asked, p)
		}
	}})
	return asked
}

// causes are the places whose size changes the answer.
func (c Constraint) causes() []Place {
	asked, smallest := c.places(), map[Place]uint64{}
	for _, p := range asked {
		smallest[p] = 1
	}
	least, actual := total(c.Parts, resizing{bounds: smallest}), total(c.Parts, resizing{})
	return slices.DeleteFunc(asked, func(p Place) bool {
		others := maps.Clone(smallest)
		delete(others, p)
		alone := total(c.Parts, resizing{bounds: map[Place]uint64{p: 1}})
		return total(c.Parts, resizing{bounds: others}) == least && alone == actual
	})
}

func (s search) choices(causes []Place) (choices [][]Bound) {
	var texts, containers []Place
	for _, p := range causes {
		if p.Keyword() == "maxLength" {
			texts = append(texts, p)
		} else {
			containers = append(containers, p)
		}
	}
	offer := func(choice []Bound) {
		if choice != nil {
			choices = append(choices, choice)
		}
	}
	var together []Bound
	if len(texts) > 0 && len(containers) > 0 {
		together = s.largest(containers, capped(texts, nameLength))
	}
	if together == nil && len(causes) > 1 {
		together = s.largest(causes, nil)
	}
	offer(together)
	for _, p := range slices.Concat(containers, texts) {
		offer(s.largest([]Place{p}, nil))
	}
	return choices
}

// largest gives places the largest common size that fits beside the fixed bounds, or returns nil if not even 1 does.
func (s search) largest(places []Place, fixed []Bound) []Bound {
	at := func(size int) []Bound { return append(capped(places, uint64(size)), fixed...) }
	breaks := func(size int) bool {
		bounds := at(size)
		return slices.ContainsFunc(s, func(c Constraint) bool { return !c.holds(bounds) })
	}
	if breaks(1) {
		return nil
	}
	return at(sort.Search(int(celconfig.MaxRequestSizeBytes), func(size int) bool { return breaks(size + 1) }))
}

// capped bounds each place at size, unless it has a lower bound already.
func capped(places []Place, size uint64) []Bound {
	var bounds []Bound
	for _, p := range places {
		if bound, ok := p.Bound(); !ok || bound > size {
			bounds = append(bounds, Bound{p, size})
		}
	}
	return bounds
}
