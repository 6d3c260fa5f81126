package generated

import (
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// CopiesOf lists the CRDs that were generated from the Go types of a kind, the likeliest original first.
// All the files that ask share the result, and must not change it.
func CopiesOf(view *workspace.View, kind kinds.Kind) []*Copy {
	type key kinds.Kind
	dirs := view.APIsOf(kind.Group)
	if len(dirs) == 0 {
		return nil
	}
	return workspace.Shared(view, workspace.GoFileIn(dirs[0]), key(kind), func(view *workspace.View) []*Copy {
		return In(view, nil).compare(kind)
	})
}

// KindsUsing lists the kinds that have some type of a file in them. The files of a folder share the work.
func KindsUsing(view *workspace.View, file *source.File) []kinds.Kind {
	type key struct{}
	dir := filepath.Dir(file.Path)
	return kindsUsing(workspace.Shared(view, workspace.GoFileIn(dir), key{}, func(view *workspace.View) []root {
		return In(view, nil).rootsNear(dir)
	}), file)
}

// CopyOf ties a document of the workspace to its Go types. It gives nil unless it is a CRD that was generated from some.
func CopyOf(view *workspace.View, doc *source.Document) *Copy {
	if doc == nil || doc.Err != nil || !doc.GroupKind().IsCRD() {
		return nil
	}
	copies := CopiesOf(view, KindOf(doc))
	if i := slices.IndexFunc(copies, func(c *Copy) bool { return c.Doc.File.Path == doc.File.Path && c.Doc.Span == doc.Span }); i >= 0 {
		return copies[i]
	}
	return nil
}

// CopiesFor picks CRDs that together have all that a Go file gives: one for each kind whose root is in the file, and
// one for any other kind that has a rule of the file which none of those has. A YAML file has none.
func CopiesFor(view *workspace.View, file *source.File) (picked []*Copy) {
	if !source.IsForeign(file) {
		return nil
	}
	covered := map[source.Span]bool{}
	for _, kind := range KindsUsing(view, file) {
		copies := CopiesOf(view, kind)
		i := slices.IndexFunc(copies, func(c *Copy) bool {
			return c.IsChecked && !c.Doc.Partial && slices.ContainsFunc(c.Versions, func(v *Version) bool { return v.Uses(file) })
		})
		if i < 0 {
			continue
		}
		isNeeded := copies[i].RootIn(file) != nil
		for origin := range copies[i].Origins() {
			if origin.Marker.IsRule() && origin.At.File.Path == file.Path && !covered[origin.At.Span] {
				isNeeded, covered[origin.At.Span] = true, true
			}
		}
		if isNeeded {
			picked = append(picked, copies[i])
		}
	}
	return picked
}
