package search

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// shrink takes back each edit that a solution can do without, since the search leaves behind what it tried on the way.
func (s *search) shrink(d *draft) *draft {
	const mostRuns = 60
	base, runs := d.baseline.draft, 0
	s.begin()
	_, obstacles := s.assess(d)
	trace := s.examine(s.ctx, d)
	isAsGood := func(smaller *draft) bool {
		if runs++; runs > mostRuns || !smaller.decodes() {
			return false
		}
		valid, left := s.assess(smaller)
		return valid && left <= obstacles && s.confirm(smaller) && s.examine(s.ctx, smaller).Result.Outcome == trace.Result.Outcome
	}
	for tried := map[string]bool{}; ; {
		at, found := d.nextEdit(base, tried)
		if !found {
			return d
		}
		tried[at.String()] = true
		var original any = absent{}
		if was, existed := lookup(base.root(at[0].(string)).written, at[1:]); existed {
			original = was
		}
		if now, _ := lookup(d.roots[at[0].(string)].written, at[1:]); isEmpty(now) {
			original = absent{} // That reads better, where it means the same.
		}
		smaller := d.set(at, original)
		if smaller == nil {
			continue
		}
		// What both objects of an update have is taken from both.
		if twin := append(place{oldRoot}, at[1:]...); at[0] == objectRoot && d.roots[oldRoot] != nil {
			if both := smaller.set(twin, original); both != nil && isAsGood(both) {
				d = both
				continue
			}
		}
		if isAsGood(smaller) {
			d = smaller
		}
	}
}

// assess tells whether a draft is valid, and how many rules that should hold do not.
func (s *search) assess(d *draft) (valid bool, obstacles int) {
	for _, probe := range d.probes() {
		trace := s.examine(s.ctx, probe.of(d))
		if trace == nil || len(trace.Invalid) > 0 {
			return false, 0
		}
		if obstacles = len(s.obstaclesIn(trace, probe.root)); obstacles > 0 && probe.root == oldRoot {
			return false, 0
		}
	}
	return true, obstacles
}

// nextEdit finds a place where a draft differs from another, and that has not been tried. What is added comes before its parts.
func (d *draft) nextEdit(base *draft, tried map[string]bool) (at place, found bool) {
	var within func(at place, added any) (place, bool)
	within = func(at place, added any) (place, bool) {
		if !tried[at.String()] {
			return at, true
		}
		switch added := added.(type) {
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(added)) {
				if inner, ok := within(at.Child(key), added[key]); ok {
					return inner, true
				}
			}
		case []any:
			for i := 0; i < len(added) && len(added) <= breadth; i++ {
				if inner, ok := within(at.Child(i), added[i]); ok {
					return inner, true
				}
			}
		}
		return nil, false
	}
	for _, name := range slices.Sorted(maps.Keys(d.roots)) {
		if base.root(name) == nil {
			continue
		}
		for _, change := range objectdiff.Diff(base.root(name).written, d.roots[name].written) {
			changed := append(place{name}, change.Path...)
			if holder, _ := lookup(d.roots[name].written, change.Path[:len(change.Path)-1]); isEmpty(holder) && tried[changed.String()] {
				changed = changed[:len(changed)-1]
			}
			if at, found = within(changed, change.New); found {
				return at, true
			}
		}
	}
	return nil, false
}

func isEmpty(value any) bool {
	return objectdiff.Equal(value, []any{}) || objectdiff.Equal(value, map[string]any{})
}
