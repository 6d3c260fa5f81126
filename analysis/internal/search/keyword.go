package search

import (
	"context"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Absent is the value that FindValue takes for no value.
var Absent any = absent{}

// FindValue gives a request that has one of some values at the place which a node of a CRD's schema describes, or nil.
func (g *Generator) FindValue(ctx context.Context, node *source.Node, values []any, accept func(*Example) bool) *Example {
	s, at := g.newSearch(ctx), place(nil)
	s.contrasts = true
	s.confirm = func(d *draft) bool {
		example := g.example(ctx, d)
		written, isSet := lookup(d.roots[objectRoot].written, at[1:])
		isChosen := func(value any) bool { return !isSet && value == Absent || isSet && covers(written, value) }
		return example != nil && slices.ContainsFunc(values, isChosen) && accept(example)
	}
	example := s.finish(s.anyOf(aimEfforts, func(yield func(*draft, []condition) bool) {
		for _, seed := range g.contrast.subject.seeds {
			if !seed.isFirstWrite() || !seed.writes(node) || s.baselineOf(seed) == nil {
				continue
			}
			at = seed.baseline.placeOf(node)
			for _, value := range values {
				if !yield(seed.baseline.draft, []condition{s.has(at, value)}) {
					return
				}
			}
		}
	}))
	if example != nil && len(at) > 1 {
		example.Title = "with " + example.describe(at, true)
	}
	return example
}

// covers reports whether what is written is a value, but for the fields that other rules have added.
func covers(written, value any) bool {
	_, isAbsent := value.(absent)
	return !isAbsent && len(objectdiff.Subset(value, written)) == 0
}

// has says that the object has a value at a place, or that what holds the place is there without it.
func (s *search) has(at place, value any) condition {
	holds := func(d *draft) bool {
		_, hasHolder := lookup(d.roots[objectRoot].written, at[1:max(len(at)-1, 1)])
		written, isSet := lookup(d.roots[objectRoot].written, at[1:])
		return hasHolder && !isSet && value == Absent || isSet && covers(written, value)
	}
	return condition{holds, func(d *draft) drafts {
		if value != Absent {
			return s.allowed(d, d.set(at, value))
		} else if filled := d.set(at, valueOf(d.typeAt(at))); filled != nil {
			return s.allowed(d, filled.set(at, value))
		}
		return s.allowed(d, d.set(at[:len(at)-1], valueOf(d.typeAt(at[:len(at)-1]))))
	}}
}

// baselineOf is admitted, for use within a search.
func (s *search) baselineOf(from *seed) *Example {
	defer s.resume(s.evaluations, s.mostEvaluations)
	return from.admitted(s.ctx)
}
