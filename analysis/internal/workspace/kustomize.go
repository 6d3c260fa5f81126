package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// kustomization holds what matters to us in one, with absolute paths.
type kustomization struct {
	file *source.File
	rename
	resources, patches []string
}

type rename struct{ prefix, suffix string }

// kustomizationIn gives nil for a folder that has none.
func (w *Workspace) kustomizationIn(dir string) *kustomization {
	return w.kustomize.get(dir, func() *kustomization {
		for _, name := range kustomizationNames {
			path := filepath.Join(dir, name)
			if !w.Exists(path) {
				continue
			}
			if file, err := w.Read(path); err == nil && len(file.Documents()) > 0 {
				return readKustomization(file, dir)
			}
		}
		return nil
	})
}

func readKustomization(file *source.File, dir string) *kustomization {
	root := file.Documents()[0].Root
	paths := func(keys ...string) (paths []string) {
		for _, key := range keys {
			for _, item := range root.Get(key).Items() {
				if path := item.Nearest("path").Str(); path != "" && !strings.Contains(path, "\n") {
					paths = append(paths, resolve(dir, path))
				}
			}
		}
		return paths
	}
	return &kustomization{
		file:      file,
		rename:    rename{root.Get("namePrefix").Str(), root.Get("nameSuffix").Str()},
		resources: paths("resources", "bases", "components"),
		patches:   paths("patches", "patchesStrategicMerge"),
	}
}

// IsPatch reports whether a kustomization applies the file as a patch. Kustomize
// loads patches only from its own folder and below, so no index is needed.
func (w *Workspace) IsPatch(path string) bool {
	for dir := range upward(filepath.Dir(path)) {
		if k := w.kustomizationIn(dir); k != nil && slices.Contains(k.patches, path) {
			return true
		}
		if w.Exists(filepath.Join(dir, ".git")) {
			break
		}
	}
	return false
}

func (w *Workspace) names(doc *source.Document) []string {
	names := []string{doc.Name}
	for _, root := range w.rootsFor(doc.File.Path) {
		for _, r := range w.renames.get(root, func() map[string][]rename { return w.renamesUnder(root) })[doc.File.Path] {
			if name := r.prefix + doc.Name + r.suffix; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// renamesUnder follows each kustomization down to its files, and notes what becomes of their names.
func (w *Workspace) renamesUnder(root string) map[string][]rename {
	const maxRenames = 256 // overlays that include each other many times over
	renames := map[string][]rename{}
	var follow func(path string, outer rename, trail []string)
	follow = func(path string, outer rename, trail []string) {
		if slices.Contains(renames[path], outer) || len(renames[path]) >= maxRenames || slices.Contains(trail, path) {
			return
		}
		renames[path] = append(renames[path], outer)
		if !w.disk.stat(path).isDir {
			return
		}
		if k := w.kustomizationIn(path); k != nil {
			for _, resource := range k.resources {
				follow(resource, rename{outer.prefix + k.prefix, k.suffix + outer.suffix}, append(trail, path))
			}
		}
	}
	for _, path := range w.disk.index(root).byKind[kustomizationKind] {
		follow(filepath.Dir(path), rename{}, nil)
	}
	return renames
}
