package cost

import (
	"maps"
	"slices"
	"sort"
	"strings"

	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Place is a node of a CRD's schema.
type Place struct{ Node *source.Node }

// Keyword is the one that bounds the place's size, or "" if none does.
func (p Place) Keyword() string {
	switch p.Node.Get("type").Str() {
	case "array":
		return "maxItems"
	case "object":
		if p.Node.Get("additionalProperties") != nil {
			return "maxProperties"
		}
	case "string":
		if !slices.Contains([]string{"date", "date-time", "duration"}, p.Node.Get("format").Str()) {
			return "maxLength"
		}
	}
	if p.Node.Get("x-kubernetes-int-or-string").Value() == true {
		return "maxLength"
	}
	return ""
}

// Bound is the value of Keyword, if the schema gives it.
func (p Place) Bound() (uint64, bool) {
	bound, ok := p.Node.Get(p.Keyword()).Value().(int64)
	return uint64(max(bound, 0)), ok
}

// String names the place as a field of the resource: "spec.hosts[]".
func (p Place) String() string {
	path := ""
	for _, step := range stepsTo(p.Node) {
		path = step.name + path
	}
	return strings.TrimPrefix(path, ".")
}

type step struct {
	from *source.Node
	name string
}

// stepsTo lists the steps from the root of a schema to one of its nodes, last first.
func stepsTo(node *source.Node) []step {
	var lineage []*source.Node
	for n := node; n != nil; n = n.Parent {
		lineage = append(lineage, n)
	}
	const rootDepth = 5 // spec.versions[i].schema.openAPIV3Schema
	var steps []step
	for i := len(lineage) - 1 - rootDepth; i > 0; i-- {
		from, name := lineage[i], "[]"
		if lineage[i-1] == from.Get("properties") && i > 1 {
			i--
			name = "." + lineage[i-1].Name
		}
		steps = append(steps, step{from, name})
	}
	slices.Reverse(steps)
	return steps
}

// Bound is a size for a place.
type Bound struct {
	Place
	Size uint64
}

// Remedy is how bounds in the schema can bring some rules under a limit.
type Remedy struct {
	// Causes are the places whose sizes matter: those with no bound, or if bounding them is not enough, all.
	Causes []Place
	// Choices each fit the limit, with the largest sizes that do. It is empty if no bounds are enough.
	Choices [][]Bound
}

// nameLength is given to strings when they are bounded along with lists: it holds any Kubernetes name.
const nameLength = 253

// Remedies searches for the bounds under which the parts of a CRD cost no more than limit together.
func Remedies(parts []Estimate, limit uint64) Remedy {
	s := search{parts, limit}
	all := s.causes()
	open := slices.DeleteFunc(slices.Clone(all), func(p Place) bool { _, bounded := p.Bound(); return bounded })
	if remedy := s.remedy(open); len(remedy.Choices) > 0 {
		return remedy
	}
	return s.remedy(all)
}

type search struct {
	parts []Estimate
	limit uint64
}

// causes are the places that the estimates ask about, and whose size changes the answer.
func (s search) causes() []Place {
	var asked []Place
	smallest := map[Place]uint64{}
	total(s.parts, resizing{bounds: smallest, consulted: func(p Place) {
		if !slices.Contains(asked, p) && p.Node.Get("enum") == nil {
			asked = append(asked, p)
		}
	}})
	for _, p := range asked {
		smallest[p] = 1
	}
	least, actual := total(s.parts, resizing{bounds: smallest}), total(s.parts, resizing{})
	return slices.DeleteFunc(asked, func(p Place) bool {
		others := maps.Clone(smallest)
		delete(others, p)
		alone := total(s.parts, resizing{bounds: map[Place]uint64{p: 1}})
		return total(s.parts, resizing{bounds: others}) == least && alone == actual
	})
}

func (s search) remedy(causes []Place) Remedy {
	remedy := Remedy{Causes: causes}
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
			remedy.Choices = append(remedy.Choices, choice)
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
	return remedy
}

// largest gives places the largest common size that fits beside the fixed bounds, or returns nil if not even 1 does.
func (s search) largest(places []Place, fixed []Bound) []Bound {
	at := func(size int) []Bound { return append(capped(places, uint64(size)), fixed...) }
	size := sort.Search(int(celconfig.MaxRequestSizeBytes), func(size int) bool {
		bounds := map[Place]uint64{}
		for _, b := range at(size + 1) {
			bounds[b.Place] = b.Size
		}
		return total(s.parts, resizing{bounds: bounds}) > s.limit
	})
	if size == 0 {
		return nil
	}
	return at(size)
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
