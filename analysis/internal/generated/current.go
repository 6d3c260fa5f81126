package generated

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Advice is the cure for a CRD that is behind its types.
const Advice = "run controller-gen again, as with `make manifests`"

// Current gives a generated CRD as its Go types now have it, and any other document as it is. The note, which may be "",
// tells where the two differ. The view records the Go files as read.
func Current(view *workspace.View, doc *source.Document) (current *source.Document, note string) {
	return overlaid(view, doc, CopyOf(view, doc))
}

// CurrentRendered is Current for what Helm or Kustomize made. What that has besides may be a patch's, and stays.
func CurrentRendered(view *workspace.View, doc *source.Document) (current *source.Document, note string) {
	if !doc.GroupKind().IsCRD() {
		return doc, ""
	}
	// A patch may also change what a marker gives, so the markers win only once they have moved on from every copy.
	copies := CopiesOf(view, KindOf(doc))
	for _, c := range copies {
		if len(c.Differences) == 0 {
			c.record(view)
			return doc, ""
		}
	}
	p := In(view, nil)
	return overlaid(view, doc, p.merge(doc, p.rootsOf(KindOf(doc)), merging{keepsAll: true}))
}

func overlaid(view *workspace.View, doc *source.Document, c *Copy) (*source.Document, string) {
	if !doc.GroupKind().IsCRD() {
		return doc, ""
	}
	// Half of the types would give a CRD that never was.
	for _, dir := range view.APIsOf(KindOf(doc).Group) {
		if err := In(view, nil).brokenIn(dir); err != nil && (c != nil || IsGenerated(doc)) {
			return doc, fmt.Sprintf("%s is taken as it was generated, since %s does not parse", doc.Name, fileAndLine(err.Location))
		}
	}
	if c == nil {
		return doc, ""
	}
	c.record(view)
	return c.Overlay(), c.note()
}

func (c *Copy) note() string {
	var notes []string
	if len(c.Differences) > 0 {
		first, advice := c.Differences[0], Advice
		if c.Lags {
			advice = "bring it up to date with the other copies"
		}
		notes = append(notes, fmt.Sprintf("%s is tested with its current Go markers: as generated, it %s (%s)%s; %s",
			c.Doc.Name, first.What, fileAndLine(first.At), MoreDifferences(len(c.Differences)-1), advice))
	}
	if i := slices.IndexFunc(c.Versions, func(v *Version) bool { return v.unmarked != nil }); i >= 0 {
		notes = append(notes, fmt.Sprintf("the rule at %s counts although no marker gives it, since a script or a generator may: "+
			"if you have removed its marker, generate the CRD again", fileAndLine(c.Versions[i].unmarked.Location())))
	}
	for origin := range c.Origins() {
		if !origin.Withheld {
			continue
		}
		why := "may read a field that only controller-gen can describe"
		if origin.Marker.Fault != nil {
			why = "is one that controller-gen refuses"
		}
		notes = append(notes, fmt.Sprintf("the marker at %s does not count yet, since it %s", fileAndLine(origin.At), why))
		break
	}
	return strings.Join(notes, "; ")
}

// RootFiles lists the Go files that declare the kind of an overlay. Any other object has none.
func RootFiles(object *source.Node) (paths []string) {
	for _, version := range object.At("spec", "versions").Items() {
		if root := version.At("schema", "openAPIV3Schema"); root != nil && source.IsForeign(root.Doc.File) {
			paths = append(paths, root.Doc.File.Path)
		}
	}
	return paths
}

// MoreDifferences follows the first in a sentence.
func MoreDifferences(count int) string {
	switch count {
	case 0:
		return ""
	case 1:
		return ", and differs in 1 more place"
	}
	return fmt.Sprintf(", and differs in %d more places", count)
}

func (c *Copy) record(view *workspace.View) {
	for _, v := range c.Versions {
		for _, path := range v.Files {
			_, _ = view.Read(path) // It has been read for the copy.
		}
	}
}

func fileAndLine(at source.Location) string {
	return fmt.Sprintf("%s:%d", filepath.Base(at.File.Path), at.File.Position(at.Span.Start).Line)
}
