package workspace

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

var kustomizationNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// IsKustomization tells one by its name.
func IsKustomization(path string) bool {
	return slices.Contains(kustomizationNames, filepath.Base(path))
}

// kustomization holds what matters to us in one, with absolute paths.
type kustomization struct {
	file *source.File
	rename
	namespace string
	resources []string
	// plugins are the files and folders of its generators, transformers and validators.
	plugins []string
	patches map[string]bool
	// charts are the entries of helmCharts, and chartHome is their folder if there are any.
	charts    []*source.Node
	chartHome string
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
				return w.readKustomization(file, dir)
			}
		}
		return nil
	})
}

func (w *Workspace) readKustomization(file *source.File, dir string) *kustomization {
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
	k := &kustomization{
		file:      file,
		rename:    rename{root.Get("namePrefix").Str(), root.Get("nameSuffix").Str()},
		namespace: root.Get("namespace").Str(),
		resources: paths("resources", "bases", "components"),
		plugins:   paths("generators", "transformers", "validators"),
		patches:   map[string]bool{},
	}
	if k.charts = root.Get("helmCharts").Items(); k.charts != nil {
		k.chartHome = resolve(dir, cmp.Or(root.At("helmGlobals", "chartHome").Str(), "charts"))
	}
	for _, path := range paths("patches", "patchesStrategicMerge") {
		k.patches[path] = true
	}
	// A transformer is given in a file, in a folder's kustomization, or inline.
	var transformers []*source.File
	for _, path := range paths("transformers") {
		if w.confined(file.Path, path) != nil {
			continue // Its patches are then checked as whole documents.
		}
		for _, path := range w.expand(path, "", isManifest) {
			if file, err := w.Read(path); err == nil {
				transformers = append(transformers, file)
			}
		}
	}
	for _, inline := range root.Get("transformers").Strings() {
		transformers = append(transformers, source.NewFile(file.Path, inline))
	}
	for _, transformer := range transformers {
		for _, doc := range transformer.Documents() {
			if doc.APIVersion == "builtin" && strings.HasPrefix(doc.Kind, "Patch") {
				for _, path := range append(doc.Root.Get("paths").Strings(), doc.Root.Get("path").Str()) {
					k.patches[resolve(dir, path)] = true
				}
			}
		}
	}
	return k
}

// IsPatch reports whether a kustomization applies the file as a patch. Kustomize
// loads patches only from its own folder and below, so no index is needed.
func (w *Workspace) IsPatch(path string) bool {
	for _, k := range w.kustomizationsAbove(path) {
		if k.patches[path] {
			return true
		}
	}
	return false
}

// IsUnlisted reports whether a file lies under a kustomization, and none of those above it has it among its resources.
func (w *Workspace) IsUnlisted(path string) bool {
	under := false
	for _, k := range w.kustomizationsAbove(path) {
		if under = true; slices.Contains(k.resources, path) {
			return false
		}
	}
	return under
}

func (w *Workspace) kustomizationsAbove(path string) []*kustomization {
	return w.above.get(filepath.Dir(path), func() (found []*kustomization) {
		for dir := range upward(filepath.Dir(path)) {
			if k := w.kustomizationIn(dir); k != nil {
				found = append(found, k)
			}
			if w.Exists(filepath.Join(dir, ".git")) {
				break
			}
		}
		return found
	})
}

func (w *Workspace) names(doc *source.Document, alone bool) []string {
	if alone {
		return []string{doc.Name}
	}
	var renamed []string
	for r := range w.renamesFor(doc.File.Path)[doc.File.Path] {
		if r != (rename{}) {
			renamed = append(renamed, r.prefix+doc.Name+r.suffix)
		}
	}
	slices.Sort(renamed)
	return append([]string{doc.Name}, slices.Compact(renamed)...)
}

// MaxRenames bounds the names of one file, which double with each layer of overlays that include each other twice.
const MaxRenames = 4096

// renames has what becomes of the names in each file and folder.
type renames map[string]map[rename]bool

// renamesFor follows each kustomization that a file can see down to its files.
func (w *Workspace) renamesFor(from string) renames {
	key := w.scopeOf(from, false)
	key.schemas = ""
	return w.renames.get(key, func() renames {
		found := renames{}
		for _, root := range w.rootsFor(from) {
			for _, path := range w.disk.index(fileSet{root, manifests}).byKind[kustomizationKind] {
				w.follow(found, filepath.Dir(path), rename{}, nil)
			}
		}
		return found
	})
}

func (w *Workspace) follow(found renames, path string, outer rename, trail []string) {
	if found[path][outer] || len(found[path]) > MaxRenames || slices.Contains(trail, path) {
		return
	}
	if found[path] == nil {
		found[path] = map[rename]bool{}
	}
	if found[path][outer] = true; !w.disk.stat(path).isDir {
		return
	}
	if k := w.kustomizationIn(path); k != nil {
		for _, resource := range k.resources {
			if !w.disk.stat(resource).isDir || w.confined(k.file.Path, resource) == nil {
				w.follow(found, resource, rename{outer.prefix + k.prefix, k.suffix + outer.suffix}, append(trail, path))
			}
		}
	}
}
