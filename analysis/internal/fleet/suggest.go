package fleet

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// suggest returns the narrowest entry with which the diff, run again, is clean, or nil if there is none.
func (d differ) suggest(desired manifest, live map[string]any, found drift) (*ComparePatch, error) {
	// Each place that differs has its choices of pointer, and starts with the narrowest.
	var choices [][]fieldpath.Path
	for _, change := range found.changes {
		paths := widenings(change.Path)
		if isMove(change, found.changes) {
			paths = paths[1:] // the indexes would take in the items between, which tells less plainly what is hidden
		}
		choices = append(choices, paths)
	}
	chosen := make([]int, len(choices))
	entry := &ComparePatch{
		APIVersion: desired.kind.GroupVersion().String(), Kind: desired.kind.Kind, Namespace: desired.namespace, Name: desired.name,
	}
	var failure error
	cures := func() bool {
		var paths []fieldpath.Path
		for i, choice := range chosen {
			paths = append(paths, choices[i][choice])
		}
		entry.JSONPointers = pointersFor(paths)
		cured := d
		cured.entries = entries{bundle: append(d.rules(), *entry)}
		rest, err := cured.diff(desired, live)
		if err != nil {
			failure = err
		}
		return err == nil && !rest.modified()
	}
	for !cures() {
		widened := false
		for i := range chosen {
			if chosen[i]+1 < len(choices[i]) {
				chosen[i]++
				widened = true
			}
		}
		if !widened {
			return nil, failure
		}
	}
	// All were widened together. Take back what each does not need.
	for i, enough := range slices.Clone(chosen) {
		for chosen[i] = 0; chosen[i] < enough && !cures(); {
			chosen[i]++
		}
	}
	cures()
	return entry, nil
}

// isMove reports whether a change is one half of a list item's move.
func isMove(change objectdiff.Change, all []objectdiff.Change) bool {
	list, last := change.Path[:len(change.Path)-1], change.Path[len(change.Path)-1]
	_, isItem := last.(int)
	return isItem && change.Kind != objectdiff.Modified && slices.ContainsFunc(all, func(other objectdiff.Change) bool {
		return other.Kind != change.Kind && other.Kind != objectdiff.Modified && slices.Equal(other.Path[:len(other.Path)-1], list)
	})
}

// widenings returns a path, the lists around it from the inside out, and then the maps around those.
func widenings(path fieldpath.Path) []fieldpath.Path {
	paths := []fieldpath.Path{path}
	for i, step := range slices.Backward(path) {
		if _, isIndex := step.(int); isIndex {
			paths = append(paths, path[:i])
		}
	}
	outermost := paths[len(paths)-1]
	for i := len(outermost) - 1; i > 0; i-- {
		paths = append(paths, outermost[:i])
	}
	return paths
}

// pointersFor spells the paths that no other covers. Fleet removes them one after the other, so later list items come first.
func pointersFor(paths []fieldpath.Path) []string {
	slices.SortStableFunc(paths, func(a, b fieldpath.Path) int {
		for i := range min(len(a), len(b)) {
			first, isIndex := a[i].(int)
			if second, bothAre := b[i].(int); isIndex && bothAre && first != second {
				return second - first
			}
			if order := slices.Compare(a[i:i+1].Pointer(), b[i:i+1].Pointer()); order != 0 {
				return order
			}
		}
		return len(a) - len(b)
	})
	var pointers []string
	var last fieldpath.Pointer
	for _, path := range paths {
		if last == nil || !last.Covers(path) {
			last = path.Pointer()
			pointers = append(pointers, last.String())
		}
	}
	return pointers
}
