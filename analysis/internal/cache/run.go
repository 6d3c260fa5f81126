package cache

import (
	"slices"
	"sync"
)

// A Run holds the results that one run of some work has used, for the next run to take over. So it is as large as
// the work, however many runs there have been. It is safe for concurrent use. A nil Run keeps nothing.
type Run struct {
	earlier *Run

	mu      sync.Mutex
	buckets map[any][]*entry
}

type entry struct {
	input  any
	result func() any
}

// After starts a run that follows another, which may be nil.
func After(earlier *Run) *Run { return &Run{earlier: earlier, buckets: map[any][]*entry{}} }

// End lets go of what only the earlier run used. A run that was cut short must not be followed.
func (r *Run) End() { r.earlier = nil }

// Reuse gives the result for an input that is the same as one of this run or the earlier one, and else computes it.
// Only inputs with the same bucket are compared.
func Reuse[In, Out any](r *Run, bucket any, input In, same func(a, b In) bool, compute func() Out) Out {
	if r == nil {
		return compute()
	}
	find := func(entries []*entry) *entry {
		if i := slices.IndexFunc(entries, func(e *entry) bool { return same(e.input.(In), input) }); i >= 0 {
			return entries[i]
		}
		return nil
	}
	r.mu.Lock()
	found := find(r.buckets[bucket])
	if found == nil {
		if r.earlier != nil {
			found = find(r.earlier.buckets[bucket])
		}
		if found == nil {
			found = &entry{input, sync.OnceValue(func() any { return compute() })}
		}
		r.buckets[bucket] = append(r.buckets[bucket], found)
	}
	r.mu.Unlock()
	return found.result().(Out)
}
