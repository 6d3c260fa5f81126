package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/xrd"
)

// A Query asks for the whole documents of a kind. Its answer is nearest first, unless it has Around.
type Query struct {
	Kind kinds.Kind
	// Defines lets a search for CRDs pass over the files that cannot define this group.
	Defines string
	// By and Key pick the documents to which an index gives that key. A nil index picks all.
	By   *Index
	Key  string
	Keep Keep
	// Around keeps only the documents that stand closest to one, in the order of paths.
	Around *source.Document
}

// Keep says which of the documents that a query finds are wanted.
type Keep int

// The choices.
const (
	All Keep = iota
	// NearestOfEachName keeps one document for each namespace and name.
	NearestOfEachName
	Nearest
)

// rivalry is the same for the documents of which only the nearest is kept.
func (k Keep) rivalry(doc *source.Document) objectName {
	if k == Nearest {
		return objectName{}
	}
	return objectName{doc.Namespace, doc.Name}
}

type objectName struct{ namespace, name string }

// neighbours is how many documents Query.Around keeps on each side.
const neighbours = 128

// An Index gives each document its keys. It is built once for each state of the workspace.
type Index struct {
	Keys func(doc *source.Document, in Searcher) []string
}

// Searcher answers queries.
type Searcher interface {
	Search(from *source.File, q Query) []*source.Document
	// Names lists what a document may be called in a cluster, once Kustomize has renamed it.
	Names(doc *source.Document) []string
}

// registry is a Searcher of the documents that load gives, in the order of their paths.
type registry struct {
	load    func(Query) []*source.Document
	names   func(*source.Document) []string
	buckets memo[bucketsKey, map[string]*bucket]
	// generated has the CRDs of each XRD, so that every query finds the same documents.
	generated memo[*source.Document, []*source.Document]
}

type bucketsKey struct {
	// file is nil for the documents that load gives.
	file  *source.File
	query Query
}

// NewSearcher searches the documents that load gives for a query's group and kind.
func NewSearcher(load func(Query) []*source.Document, names func(*source.Document) []string) Searcher {
	return &registry{load: load, names: names}
}

func (r *registry) Names(doc *source.Document) []string { return r.names(doc) }

// Search takes the documents of from itself first, as they stand there: it may be a draft, or be in no index.
func (r *registry) Search(from *source.File, q Query) []*source.Document {
	others := slices.DeleteFunc(r.bucket(nil, q).pick(from.Path, q), func(doc *source.Document) bool { return doc.File.Path == from.Path })
	if q.Around == nil {
		SortByDistance(others, from.Path)
	}
	found := append(r.bucket(from, q).pick(from.Path, q), others...)
	if q.Keep != All {
		seen := map[objectName]bool{}
		found = slices.DeleteFunc(found, func(doc *source.Document) bool {
			repeated := seen[q.Keep.rivalry(doc)]
			seen[q.Keep.rivalry(doc)] = true
			return repeated
		})
	}
	return found
}

func (r *registry) bucket(file *source.File, q Query) *bucket {
	return r.buckets.get(bucketsKey{file, Query{Kind: q.Kind, Defines: q.Defines, By: q.By}}, func() map[string]*bucket {
		var docs []*source.Document
		if file == nil {
			docs = r.load(q)
		} else {
			docs = file.Documents()
		}
		buckets := map[string]*bucket{}
		for _, doc := range r.withGenerated(docs, q) {
			if !q.selects(doc) {
				continue
			}
			keys := []string{""}
			if q.By != nil {
				keys = slices.Compact(slices.Sorted(slices.Values(q.By.Keys(doc, r))))
			}
			for _, key := range keys {
				if buckets[key] == nil {
					buckets[key] = &bucket{}
				}
				buckets[key].docs = append(buckets[key].docs, doc)
			}
		}
		return buckets
	})[q.Key]
}

// withGenerated puts the CRDs of each XRD in its place, for a query that asks for CRDs.
func (r *registry) withGenerated(docs []*source.Document, q Query) []*source.Document {
	if !q.Kind.IsCRD() {
		return docs
	}
	var all []*source.Document
	for _, doc := range docs {
		if doc.GroupKind().IsXRD() {
			all = append(all, r.generated.get(doc, func() []*source.Document { return xrd.CRDs(doc) })...)
		} else {
			all = append(all, doc)
		}
	}
	return all
}

func (q Query) selects(doc *source.Document) bool {
	if q.Kind.Kind == OpenAPI {
		return doc.Root.Get("openapi") != nil
	}
	return doc.Err == nil && doc.GroupKind() == q.Kind && !doc.IsFragment()
}

// bucket holds the documents of one key.
type bucket struct {
	docs []*source.Document
	// rivals has, for each set of them, the shallowest under each folder.
	rivals memo[Keep, []map[string]*source.Document]
}

// pick gives a slice that the caller may change.
func (b *bucket) pick(from string, q Query) []*source.Document {
	switch {
	case b == nil:
		return nil
	case q.Around != nil:
		at, _ := slices.BinarySearchFunc(b.docs, q.Around, compareByPlace)
		return slices.Clone(b.docs[max(at-neighbours, 0):min(at+neighbours, len(b.docs))])
	case q.Keep == All || len(b.docs) == 1:
		return slices.Clone(b.docs)
	}
	var nearest []*source.Document
	for _, under := range b.rivals.get(q.Keep, func() []map[string]*source.Document { return b.groupRivals(q.Keep) }) {
		var candidates []*source.Document
		for dir := range upward(filepath.Dir(from)) {
			if doc := under[dir]; doc != nil {
				candidates = append(candidates, doc)
			}
		}
		SortByDistance(candidates, from)
		nearest = append(nearest, candidates[:min(len(candidates), 1)]...)
	}
	return nearest
}

func (b *bucket) groupRivals(keep Keep) (rivals []map[string]*source.Document) {
	byName := map[objectName]map[string]*source.Document{}
	for _, doc := range b.docs {
		under := byName[keep.rivalry(doc)]
		if under == nil {
			under = map[string]*source.Document{}
			byName[keep.rivalry(doc)], rivals = under, append(rivals, under)
		}
		for dir := range upward(filepath.Dir(doc.File.Path)) {
			if known := under[dir]; known == nil || depth(doc.File.Path) < depth(known.File.Path) {
				under[dir] = doc
			}
		}
	}
	return rivals
}

func compareByPlace(a, b *source.Document) int {
	return cmp.Or(strings.Compare(a.File.Path, b.File.Path), a.Span.Start-b.Span.Start)
}

// SortByDistance puts first the documents of a file, and then those that are the fewest folders away from it.
func SortByDistance(docs []*source.Document, from string) {
	distance := func(doc *source.Document) int {
		if doc.File.Path == from {
			return -1
		}
		return FoldersApart(from, doc.File.Path)
	}
	slices.SortFunc(docs, func(a, b *source.Document) int {
		return cmp.Or(distance(a)-distance(b), compareByPlace(a, b))
	})
}

func depth(path string) int { return strings.Count(path, string(filepath.Separator)) }

// FoldersApart counts the steps from the folder of one file to that of another.
func FoldersApart(a, b string) int {
	shared := 0
	for shared < min(len(a), len(b)) && a[shared] == b[shared] {
		shared++
	}
	return depth(a[shared:]) + depth(b[shared:])
}
