package lookup

import (
	"path/filepath"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// PropertyInOtherCopy finds a property that an object in a CRD's schema lacks, in another copy of the CRD that may as well be the one
// that is meant: the layout of the folders does not tie the file to the first. It gives nil if there is none.
func (w *World) PropertyInOtherCopy(object *source.Node, name string) *source.Node {
	const versionDepth = 3 // spec, versions and an index
	steps, used := object.Steps(), object.Doc
	dir := filepath.Dir(w.From.Path)
	if len(steps) < versionDepth || !used.GroupKind().IsCRD() || dir == filepath.Dir(used.File.Path) {
		return nil
	}
	for !isBelow(dir, used.File.Path) && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
	}
	spec, version := used.Root.Get("spec"), used.Root.At(steps[:versionDepth]...).Get("name").Str()
	for _, otherCopy := range w.Definitions(kinds.Kind{Group: spec.Get("group").Str(), Kind: spec.At("names", "kind").Str()}) {
		for _, other := range otherCopy.Root.At("spec", "versions").Items() {
			property := other.At(steps[versionDepth:]...).At("properties", name)
			if property != nil && otherCopy != used && other.Get("name").Str() == version && isBelow(dir, otherCopy.File.Path) {
				return property
			}
		}
	}
	return nil
}

func isBelow(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(rest)
}
