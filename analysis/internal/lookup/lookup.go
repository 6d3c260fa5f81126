// Package lookup finds the documents that one document refers to: by name, and the CRDs behind a kind.
// Every lookup goes through an index, so that it costs the same in a workspace of any size.
package lookup

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A World is the workspace as one file sees it.
type World struct {
	workspace.Searcher
	From *source.File
	// Catalog has the kinds that the file can name. The nearest usable CRD wins.
	Catalog *schema.Catalog
}

// From gives the world around a file.
func From(file *source.File, in workspace.Searcher) *World {
	return &World{in, file, schema.NewCatalogByName(func(group, name string) []*source.Document {
		var docs []*source.Document
		for _, index := range byDefinedName {
			q := workspace.Query{Kind: kinds.CRD, Defines: group, By: index, Key: group + "/" + name, Keep: workspace.NearestOfEachName}
			docs = append(docs, in.Search(file, q)...)
		}
		return append(docs, in.Search(file, workspace.Query{Kind: kinds.Kind{Kind: workspace.OpenAPI}, Defines: group})...)
	})}
}

// Alone gives a world with nothing in it but a file.
func Alone(file *source.File) *World { return Among(file, nil) }

// Among gives a world of some documents beside a file.
func Among(file *source.File, docs []*source.Document) *World {
	load := func(workspace.Query) []*source.Document { return docs }
	return From(file, workspace.NewSearcher(load, func(doc *source.Document) []string { return []string{doc.Name} }))
}

// All lists the documents of a kind, nearest first.
func (w *World) All(kind kinds.Kind) []*source.Document {
	return w.Search(w.From, workspace.Query{Kind: kind})
}

// Definitions lists the CRDs of a kind: the usable ones first, and of each sort the nearest first.
func (w *World) Definitions(kind kinds.Kind) (docs []*source.Document) {
	for _, index := range byDefinedName {
		q := workspace.Query{Kind: kinds.CRD, Defines: kind.Group, By: index, Key: kind.Group + "/" + kind.Kind}
		docs = append(docs, w.Search(w.From, q)...)
	}
	return slices.DeleteFunc(docs, func(crd *source.Document) bool { return crd.Root.At("spec", "names", "kind").Str() != kind.Kind })
}

// AllNamed lists the documents of a kind that have a name, nearest first.
func (w *World) AllNamed(kind kinds.Kind, name string) []*source.Document {
	return w.Search(w.From, workspace.Query{Kind: kind, By: byName, Key: name})
}

// Named finds the nearest document of a kind that has a name, or returns nil.
func (w *World) Named(kind kinds.Kind, name string) *source.Document {
	return Named(w.Searcher, w.From, kind, name)
}

// Named prefers a document that has the name itself to one that Kustomize gives it to. It may return nil.
func Named(in workspace.Searcher, from *source.File, kind kinds.Kind, name string) *source.Document {
	for _, index := range []*workspace.Index{byName, byClusterName} {
		if found := in.Search(from, workspace.Query{Kind: kind, By: index, Key: name, Keep: workspace.Nearest}); len(found) > 0 {
			return found[0]
		}
	}
	return nil
}

// Near lists the documents of a kind that stand closest to one.
func (w *World) Near(doc *source.Document, kind kinds.Kind) []*source.Document {
	return w.Search(w.From, workspace.Query{Kind: kind, Around: doc})
}

// MayBeNamed lists the documents near a reference to which a template or a variable may give the name that it has.
func (w *World) MayBeNamed(kind kinds.Kind, reference *source.Node) []*source.Document {
	found := w.Search(w.From, workspace.Query{Kind: kind, By: byName, Key: TemplatedKey, Around: reference.Doc})
	return slices.DeleteFunc(slices.Clone(found), func(doc *source.Document) bool { return !MayName(reference, doc.NameNode()) })
}

// CompleteCopy finds the nearest document of the same kind and name that lacks nothing, or returns nil.
func (w *World) CompleteCopy(doc *source.Document) *source.Document {
	q := workspace.Query{Kind: doc.GroupKind(), By: byWholeName, Key: doc.Name, Keep: workspace.Nearest}
	if found := w.Search(w.From, q); len(found) > 0 {
		return found[0]
	}
	return nil
}

// MayName reports whether a reference may be to a name, given that templates or variables may decide part of either.
func MayName(reference, name *source.Node) bool {
	mayGive := func(pattern, other *source.Node) bool {
		variables := source.Variables(pattern.Str())
		if len(variables) == 0 || other.Templated() {
			return pattern.Templated()
		}
		before, after := pattern.Text[:variables[0].Start], pattern.Text[variables[len(variables)-1].End:]
		return strings.HasPrefix(other.Str(), before) && strings.HasSuffix(other.Str(), after)
	}
	return reference.Str() != "" && (reference.Str() == name.Str() || mayGive(reference, name) || mayGive(name, reference))
}
