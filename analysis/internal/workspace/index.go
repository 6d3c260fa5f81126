package workspace

import (
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// index says which files may hold a kind. It is built without parsing, so it
// may name too many, and never too few.
type index struct{ byKind map[string][]string }

// Kinds lists what a file may hold, without parsing it.
func (w *Workspace) Kinds(path string) []string {
	if unsaved := w.overlays[path]; unsaved != nil {
		return unsaved.kinds()
	}
	return w.disk.kinds(path)
}

func (d *disk) index(set fileSet) *index {
	return d.indexes.get(set, func() *index {
		paths := d.tree(set)
		var readers errgroup.Group
		for chunk := range slices.Chunk(paths, len(paths)/runtime.GOMAXPROCS(0)+1) {
			readers.Go(func() error {
				for _, path := range chunk {
					d.kinds(path)
				}
				return nil
			})
		}
		_ = readers.Wait()
		built := &index{byKind: map[string][]string{}}
		for _, path := range paths {
			for _, kind := range d.kinds(path) {
				built.byKind[kind] = append(built.byKind[kind], path)
			}
			if IsKustomization(path) {
				built.byKind[kustomizationKind] = append(built.byKind[kustomizationKind], path)
			}
		}
		d.everIndexed.Store(set, true)
		return built
	})
}

// Indexed reports whether looking up a name for this file would be quick.
func (w *Workspace) Indexed(path string) bool {
	return !slices.ContainsFunc(w.rootsFor(path), func(root string) bool {
		_, hasManifests := w.disk.everIndexed.Load(fileSet{root, manifests})
		_, hasCode := w.disk.everIndexed.Load(fileSet{root, goCode})
		return !hasManifests || !hasCode && isGoCode(path)
	})
}

// Files is Paths, and builds the index of those files.
func (w *Workspace) Files(path string) []string {
	w.disk.index(fileSet{path, manifests})
	return w.Paths(path)
}

// Paths lists the manifests at or under a path, unsaved ones too, less the excluded and those in a vendor folder below it.
func (w *Workspace) Paths(path string) []string {
	paths := slices.DeleteFunc(slices.Clone(w.disk.tree(fileSet{path, manifests})), func(file string) bool {
		return strings.Contains("/"+filepath.ToSlash(file[len(path):]), "/vendor/")
	})
	for unsaved := range w.overlays {
		if within(path, unsaved) && (w.disk.holdsManifests(unsaved) || unsaved == path) {
			paths = append(paths, unsaved)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), w.Excluded)
}

// scope is what sets apart the files that see different documents.
type scope struct {
	// Files have either all of the workspace's roots, or one of their own.
	firstRoot, schemas string
	roots              int
	alone              bool
}

func (w *Workspace) scopeOf(from string, alone bool) scope {
	roots := w.rootsFor(from)
	return scope{roots[0], strings.Join(w.Config(from).Schemas, "\x00"), len(roots), alone}
}

// searcher is shared by all the files of a scope, so that each index is built once.
func (w *Workspace) searcher(from string, alone bool) Searcher {
	return w.searchers.get(w.scopeOf(from, alone), func() Searcher {
		load := func(q Query) (docs []*source.Document) {
			kind := q.Kind.Kind
			if q.Kind.IsCRD() && q.Defines != "" {
				kind = crdsOf(q.Defines)
			}
			for _, path := range w.candidates(from, kind, q.Kind.IsCRD() || kind == OpenAPI, alone) {
				if file, err := w.Read(path); err == nil && strings.Contains(file.Text, q.Defines) && !w.IsPatch(path) {
					docs = append(docs, file.Documents()...)
				}
			}
			return docs
		}
		return NewSearcher(load, func(doc *source.Document) []string { return w.names(doc, alone) })
	})
}

// candidates lists the files that may hold a kind, in order. Only schemas come from the configured schema paths.
func (w *Workspace) candidates(from, kind string, isSchema, alone bool) []string {
	found := map[string]bool{}
	roots, schemas := w.rootsFor(from), w.Config(from).Schemas
	if !isSchema {
		schemas = nil
	}
	for i, root := range slices.Concat(roots, schemas) {
		for path, unsaved := range w.overlays {
			if within(root, path) && slices.Contains(unsaved.kinds(), kind) && !w.Excluded(path) {
				found[path] = true
			}
		}
		if alone {
			continue
		}
		for _, path := range w.disk.index(fileSet{root, typeHolding(kind)}).byKind[kind] {
			isLeftOut := i < len(roots) && (w.Excluded(path) || !isSchema && w.IsHelmIgnored(path))
			if w.overlays[path] == nil && !isLeftOut {
				found[path] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
