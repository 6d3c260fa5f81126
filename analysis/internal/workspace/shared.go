package workspace

import (
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

type sharedKey struct {
	from string
	key  any
}

type sharedResult struct {
	value  any
	record *Record
}

// sharing is what one state of the workspace knows of shared results.
type sharing struct {
	results memo[sharedKey, *sharedResult]
	current memo[*Record, bool]
}

// recentlyShared outlives an edit. A result is taken from it only if its record still holds.
var recentlyShared = cache.New[sharedKey, *sharedResult](256)

// Shared gives a result that many files need, and computes it once, with a view from the file at a path. The key must hold
// all else that it depends on. However many questions that takes, v records one.
func Shared[T any](v *View, from string, key any, compute func(*View) T) T {
	w, id := v.workspace, sharedKey{from, key}
	result := w.sharing.results.get(id, func() *sharedResult {
		if known, ok := recentlyShared.Get(id); ok && w.holds(known.record) {
			return known
		}
		own := w.View(from)
		result := &sharedResult{compute(own), own.Record}
		recentlyShared.Add(id, result)
		return result
	})
	record := result.record
	v.mu.Lock()
	defer v.mu.Unlock()
	v.answers[id] = func(w *Workspace) bool { return w.holds(record) }
	return result.value.(T)
}

func (w *Workspace) holds(record *Record) bool {
	return w.sharing.current.get(record, func() bool { return record.Current(w) })
}

// Note records that a result rests on a file that was found through another view.
func (v *View) Note(file *source.File) {
	type question string
	v.mu.Lock()
	defer v.mu.Unlock()
	v.answers[question(file.Path)] = func(w *Workspace) bool {
		now, _ := w.Read(file.Path)
		return sameFile(file, now)
	}
}
