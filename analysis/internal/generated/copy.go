package generated

import (
	"cmp"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A Copy is one CRD that was generated from Go types. A project often has several: in config/, in a chart, in a release.
type Copy struct {
	Doc *source.Document
	// Versions are those that have a Go type. There is at least one.
	Versions []*Version
	// Differences are those of all the versions.
	Differences []Difference
	// Overlay gives the CRD as it would be generated now.
	Overlay func() *source.Document
	// Lags is set if another copy is closer to the types. It is then an older release, or was left out of the last run.
	Lags bool
	// IsChecked is set if what is found in its overlay counts: it does not lag, and is no template of another.
	IsChecked bool

	// frame is the overlay, but for its versions.
	frame *source.Node
}

// An Origin ties a rule, a keyword or a field of a CRD to the Go code.
type Origin struct {
	// Node is in the CRD. It is nil for a marker that the CRD lacks.
	Node *source.Node
	// Marker is nil for what the Go code no longer has. At is then the type or the field that had it.
	Marker *marker.Marker
	At     source.Location
	// Same is set if the CRD has what the marker says, and Withheld if the overlay lacks it.
	Same, Withheld bool
}

// A Difference is something in which a CRD and its types disagree.
type Difference struct {
	// At is in the Go code, and In is in the CRD.
	At, In source.Location
	// What follows the CRD's name in a sentence: "lacks the field `spec.fuel`".
	What string
}

// KindOf is what a CRD defines.
func KindOf(crd *source.Document) kinds.Kind {
	return kinds.Kind{Group: crd.Root.At("spec", "group").Str(), Kind: crd.Root.At("spec", "names", "kind").Str()}
}

var byKind = &workspace.Index{Keys: func(crd *source.Document, _ workspace.Searcher) []string { return []string{KindOf(crd).Kind} }}

// crdsOf lists those that define a kind, the one most likely to be controller-gen's own output first.
func (p *Project) crdsOf(kind kinds.Kind, from *source.File) []*source.Document {
	docs := slices.DeleteFunc(p.view.Search(from, workspace.Query{Kind: kinds.CRD, Defines: kind.Group, By: byKind, Key: kind.Kind}),
		func(doc *source.Document) bool { return KindOf(doc) != kind || doc.MadeOf != nil })
	rank := func(doc *source.Document) []int {
		isIn := func(folder string) int { return count(strings.Contains(filepath.ToSlash(doc.File.Path), folder)) }
		return []int{
			count(doc.Partial), len(doc.File.Documents()), isIn("/crds/") + isIn("/bundle/") - isIn("/config/crd/"),
			workspace.FoldersApart(from.Path, doc.File.Path),
		}
	}
	return slices.SortedStableFunc(slices.Values(docs), func(a, b *source.Document) int {
		return cmp.Or(slices.Compare(rank(a), rank(b)), strings.Compare(a.File.Path, b.File.Path))
	})
}

func count(is bool) int {
	if is {
		return 1
	}
	return 0
}

// RootIn finds the type of the first version that is declared in a file, or gives nil.
func (c *Copy) RootIn(file *source.File) *marker.Decl {
	for _, v := range c.Versions {
		if v.Root.File.Source.Path == file.Path {
			return v.Root
		}
	}
	return nil
}

// Origins yields those of all the versions.
func (c *Copy) Origins() iter.Seq[Origin] {
	return func(yield func(Origin) bool) {
		for _, v := range c.Versions {
			for _, origin := range v.Origins {
				if !yield(origin) {
					return
				}
			}
		}
	}
}

// OriginOf finds where a place in the CRD came from, or gives nil. It accepts a nil copy.
func (c *Copy) OriginOf(at source.Location) *Origin {
	if c == nil {
		return nil
	}
	for origin := range c.Origins() {
		if origin.Node != nil && origin.Node.Extent().Covers(at.Span) {
			return &origin
		}
	}
	return nil
}

// compare lists the copies of a kind, and tells each how it stands to the others.
func (p *Project) compare(kind kinds.Kind) []*Copy {
	copies := slices.Collect(p.copies(kind, merging{}))
	fewest := map[string]int{}
	for _, c := range copies {
		if least, known := fewest[c.variant()]; !known || len(c.Differences) < least {
			fewest[c.variant()] = len(c.Differences)
		}
	}
	anyChecked := false
	for _, c := range copies {
		c.Lags = len(c.Differences) > fewest[c.variant()]
		c.IsChecked = !c.Lags && (!c.Doc.Partial || !anyChecked)
		anyChecked = anyChecked || c.IsChecked
	}
	return copies
}

func (p *Project) copies(kind kinds.Kind, how merging) iter.Seq[*Copy] {
	return func(yield func(*Copy) bool) {
		roots := p.rootsOf(kind)
		if len(roots) == 0 {
			return
		}
		for _, doc := range p.crdsOf(kind, roots[0].File.Source) {
			if c := p.merge(doc, roots, how); c != nil && !yield(c) {
				return
			}
		}
	}
}

// apiFolder has the packages of all the versions of a type, and so tells one project's from another's.
func apiFolder(root *marker.Decl) string { return filepath.Dir(filepath.Dir(root.File.Source.Path)) }

// variant is the same for the copies that should agree with each other: those of one project, channel and set of features.
func (c *Copy) variant() string {
	variant := apiFolder(c.Versions[0].Root)
	for _, annotation := range c.Doc.Root.At("metadata", "annotations").Fields() {
		name := annotation.Name
		if strings.Contains(name, "channel") || strings.Contains(name, "feature") || strings.HasSuffix(name, "/generator") {
			variant += " " + name + "=" + annotation.Str()
		}
	}
	return variant
}
