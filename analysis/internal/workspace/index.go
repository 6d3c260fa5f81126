package workspace

import (
	"cmp"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// index says which files may hold a kind. It is built without parsing, so it
// may name too many, and never too few.
type index struct{ byKind map[string][]string }

// Kinds that the index gives to files with no kind of their own.
const (
	OpenAPI = "(openapi)"
	Kaptest = "(kaptest)"
	// A kustomization is known by its file's name.
	kustomizationKind = "(kustomization)"
)

// sniffKinds finds each word that follows a `kind` key, at any depth and in any style.
func sniffKinds(text string) []string {
	var kinds []string
	add := func(kind string) {
		if kind != "" && !slices.Contains(kinds, kind) {
			kinds = append(kinds, strings.Clone(kind))
		}
	}
	for rest, found := text, true; found; {
		_, rest, found = strings.Cut(rest, "kind")
		value, isKey := strings.CutPrefix(strings.TrimLeft(rest, `"' `), ":")
		if !isKey {
			continue
		}
		for value = strings.TrimLeftFunc(value, unicode.IsSpace); value != "" && strings.IndexByte("&!#", value[0]) >= 0; {
			ends := " \t\r\n"
			if value[0] == '#' {
				ends = "\r\n"
			}
			value = strings.TrimLeft(value[max(strings.IndexAny(value, ends), 1):], " \t\r\n")
		}
		value = strings.TrimLeft(value, `"'`)
		word := value[:len(value)-len(strings.TrimLeftFunc(value, isWordChar))]
		add(word)
		add(strings.TrimSuffix(word, "List"))
	}
	if strings.Contains(text, "x-kubernetes-group-version-kind") && strings.Contains(text, "openapi") {
		add(OpenAPI)
	}
	if strings.Contains(text, "preadmit/v") {
		add("AdmissionTest") // even with its kind misspelt, a test must not be passed over
	}
	if strings.Contains(text, "estSuites") || strings.Contains(text, "validatingAdmissionPolicies") {
		add(Kaptest)
	}
	return kinds
}

func isWordChar(r rune) bool {
	return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
}

// Kinds lists what a file may hold, without parsing it.
func (w *Workspace) Kinds(path string) []string {
	if unsaved := w.overlays[path]; unsaved != nil {
		return unsaved.kinds()
	}
	return w.disk.kinds(path)
}

func (d *disk) index(root string) *index {
	return d.indexes.get(root, func() *index {
		paths := d.tree(root)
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
			if slices.Contains(kustomizationNames, filepath.Base(path)) {
				built.byKind[kustomizationKind] = append(built.byKind[kustomizationKind], path)
			}
		}
		d.everIndexed.Store(root, true)
		return built
	})
}

// Indexed reports whether looking up a name for this file would be quick.
func (w *Workspace) Indexed(path string) bool {
	return !slices.ContainsFunc(w.rootsFor(path), func(root string) bool {
		_, indexed := w.disk.everIndexed.Load(root)
		return !indexed
	})
}

// Files lists the manifests at or under a path, unsaved ones too, less the excluded.
func (w *Workspace) Files(path string) []string {
	w.disk.index(path)
	paths := slices.Clone(w.disk.tree(path))
	for unsaved := range w.overlays {
		if within(path, unsaved) && (isManifest(unsaved) || unsaved == path) {
			paths = append(paths, unsaved)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), w.Excluded)
}

// candidates lists the files that may hold a kind, nearest to from first.
func (w *Workspace) candidates(from, kind string, alone bool) []string {
	found := map[string]bool{}
	roots, schemas := w.rootsFor(from), w.Config(from).Schemas
	if !alone {
		for _, root := range slices.Concat(roots, schemas) {
			isSchema := slices.Contains(schemas, root)
			if isSchema && kind != "CustomResourceDefinition" && kind != OpenAPI {
				continue
			}
			for _, path := range w.disk.index(root).byKind[kind] {
				if w.overlays[path] == nil && (isSchema || !w.Excluded(path)) && w.confined(from, path) == nil {
					found[path] = true
				}
			}
		}
	}
	for path, unsaved := range w.overlays {
		inside := slices.ContainsFunc(slices.Concat(roots, schemas), func(root string) bool { return within(root, path) })
		if inside && slices.Contains(unsaved.kinds(), kind) && !w.Excluded(path) {
			found[path] = true
		}
	}
	distances := make(map[string]int, len(found))
	for path := range found {
		distances[path] = foldersApart(from, path)
	}
	delete(distances, from)
	return slices.SortedFunc(maps.Keys(distances), func(a, b string) int {
		return cmp.Or(distances[a]-distances[b], strings.Compare(a, b))
	})
}

func foldersApart(a, b string) int {
	left, right := components(filepath.Dir(a)), components(filepath.Dir(b))
	shared := 0
	for shared < min(len(left), len(right)) && left[shared] == right[shared] {
		shared++
	}
	return len(left) + len(right) - 2*shared
}

// query asks for the documents of one kind, in files that mention a word.
type query struct {
	group, kind, mention string
}

func (w *Workspace) find(from *source.File, q query, alone bool) []*source.Document {
	files := []*source.File{from}
	for _, path := range w.candidates(from.Path, q.kind, alone) {
		if file, err := w.Read(path); err == nil && strings.Contains(file.Text, q.mention) && !w.IsPatch(path) {
			files = append(files, file)
		}
	}
	var docs []*source.Document
	for _, file := range files {
		for _, doc := range file.Documents() {
			if doc.Err == nil && (doc.Kind == q.kind && doc.Group() == q.group || q.kind == OpenAPI && doc.Root.Get("openapi") != nil) {
				docs = append(docs, doc)
			}
		}
	}
	return docs
}
