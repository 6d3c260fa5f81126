package workspace

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Kinds that the index gives to Go code, and to the scripts around it.
const (
	// Markers is for a file that may have a marker that is checked.
	Markers      = "(Go: markers)"
	goTypes      = "(Go: types)"
	goAPI        = "(Go: API)"
	goModule     = "(Go: module)"
	crdGenerator = "(Go: generator)"
	crdScript    = "(script)"
)

func apiOf(group string) string    { return "(Go: API of " + group + ")" }
func importing(path string) string { return "(Go: imports " + path + ")" }

// typeHolding tells which files can be of a kind.
func typeHolding(kind string) fileType {
	if strings.HasPrefix(kind, "(Go: ") {
		return goCode
	} else if kind == crdScript {
		return scripts
	}
	return manifests
}

func isGoCode(path string) bool { return marker.IsCompiled(path) || filepath.Base(path) == "go.mod" }

func isScript(path string) bool {
	return strings.HasPrefix(filepath.Base(path), "Makefile") ||
		slices.Contains([]string{".sh", ".bash", ".py", ".mk", ".jq", ".yq", ".patch"}, filepath.Ext(path))
}

func changesSchemas(script string) bool {
	return strings.Contains(script, "openAPIV3Schema") || strings.Contains(script, marker.Validations)
}

// newFile wraps text in the language that its path tells.
func newFile(path, text string) *source.File {
	if marker.IsGo(path) {
		return marker.NewFile(path, text)
	}
	return source.NewFile(path, text)
}

func sniffGo(path, text string) (kinds []string) {
	if !marker.IsGo(path) {
		return []string{goModule}
	}
	summary := marker.Sniff(path, text)
	for kind, holds := range map[string]bool{
		Markers: summary.Validates, goTypes: summary.Declares, crdGenerator: summary.Generates,
		goAPI: summary.Group != "", apiOf(summary.Group): summary.Group != "",
	} {
		if holds {
			kinds = append(kinds, kind)
		}
	}
	for _, imported := range summary.Imports {
		kinds = append(kinds, importing(imported))
	}
	slices.Sort(kinds)
	return kinds
}

// sniffUnreadableGo gives no kind to a file that shows no marker: most Go is none of our business.
func sniffUnreadableGo(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	data, _ := os.ReadFile(path)
	return sniffGo(path, string(data))
}

// MarkedFiles lists the Go files at or under a path that may have markers to check, less the excluded and those of vendor folders.
func (w *Workspace) MarkedFiles(path string) []string {
	paths := slices.Concat(w.disk.index(fileSet{path, goCode}).byKind[Markers], slices.Collect(maps.Keys(w.overlays)))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(file string) bool {
		return !within(path, file) || !slices.Contains(w.Kinds(file), Markers) || w.Excluded(file)
	})
}

// moduleAround gives the folder of a Go file's module where that reaches beyond the roots, as when one file is named
// outside any repository. Else it gives "".
func (w *Workspace) moduleAround(path string) string {
	if !marker.IsGo(path) || w.options.Confine {
		return ""
	}
	for dir := range upward(filepath.Dir(path)) {
		if w.endsSearch(dir) {
			break
		} else if w.Exists(filepath.Join(dir, "go.mod")) {
			if w.rootOf(dir) != dir || withinAny(w.options.Roots, dir) {
				break
			}
			return dir
		}
	}
	return ""
}

// GoFileIn stands for any Go file of a folder, as the place from which a view sees the workspace.
func GoFileIn(dir string) string { return filepath.Join(dir, "doc.go") }

// goFrom is where Go code is looked for from. A YAML file outside any repository would see nothing but itself.
func (v *View) goFrom() string {
	if near := GoFileIn(filepath.Dir(v.from)); v.workspace.moduleAround(near) != "" {
		return near
	}
	return v.from
}

type (
	packageQuestion string
	indexQuestion   string
)

// holding lists the files of the workspace that may be of a kind.
func (v *View) holding(kind string) []string {
	from, alone := v.goFrom(), v.alone
	return ask(v, indexQuestion(kind), func(w *Workspace) []string { return w.candidates(from, kind, false, alone) }, slices.Equal)
}

// GoFiles gives those of a folder that declare types, or that bear on them.
func (v *View) GoFiles(dir string) (files []*source.File) {
	for _, path := range ask(v, packageQuestion(dir), func(w *Workspace) []string { return w.goFiles(dir) }, slices.Equal) {
		if file, err := v.Read(path); err == nil { // If not, its types are as unknown as another module's.
			files = append(files, file)
		}
	}
	return files
}

func (w *Workspace) goFiles(dir string) (paths []string) {
	for _, entry := range w.disk.list(dir).entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	paths = slices.AppendSeq(paths, maps.Keys(w.overlays))
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return filepath.Dir(path) != dir || !marker.IsCompiled(path) || !slices.Contains(w.Kinds(path), goTypes)
	})
}

// APIsOf lists the folders of the Go packages that name a group as theirs.
func (v *View) APIsOf(group string) []string { return foldersOf(v.holding(apiOf(group))) }

func foldersOf(paths []string) []string {
	dirs := make([]string, len(paths))
	for i, path := range paths {
		dirs[i] = filepath.Dir(path)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs)
}

// APIsImporting lists a folder, and then those of the packages with a group whose types may be made of its own.
func (v *View) APIsImporting(dir string) []string {
	modules, reached := v.modules(), []string{dir}
	for i := 0; i < len(reached); i++ {
		for _, importer := range foldersOf(v.holding(importing(modules.importPath(reached[i])))) {
			if !slices.Contains(reached, importer) {
				reached = append(reached, importer)
			}
		}
	}
	apis := foldersOf(v.holding(goAPI))
	return slices.DeleteFunc(reached, func(other string) bool { return other != dir && !slices.Contains(apis, other) })
}

// goModules has the path of each module by its folder.
type goModules map[string]string

func (v *View) modules() goModules {
	type key struct{}
	from := v.goFrom()
	if v.workspace.moduleAround(from) == "" {
		from = v.workspace.rootsFor(from)[0]
	}
	return Shared(v, from, key{}, func(v *View) goModules {
		modules := goModules{}
		for _, path := range v.holding(goModule) {
			if file, err := v.Read(path); err == nil {
				modules[filepath.Dir(path)] = modfile.ModulePath([]byte(file.Text))
			}
		}
		return modules
	})
}

func (m goModules) importPath(dir string) string {
	for above := range upward(dir) {
		if module, isModule := m[above]; isModule {
			return path.Join(module, filepath.ToSlash(dir[len(above):]))
		}
	}
	return ""
}

// PackageDir finds the folder of a package that a file imports, or gives "" for one from outside the workspace.
func (v *View) PackageDir(importPath, from string) (found string) {
	modules := v.modules()
	distance := func(dir string) int { return FoldersApart(from, filepath.Join(dir, "go.mod")) }
	for _, root := range slices.Sorted(maps.Keys(modules)) {
		rest, isInside := strings.CutPrefix(importPath+"/", modules[root]+"/")
		dir := filepath.Join(root, filepath.FromSlash(rest))
		if isInside && modules.importPath(dir) == importPath && v.workspace.Exists(dir) &&
			(found == "" || distance(dir) < distance(found)) {
			found = dir
		}
	}
	return found
}

// HasCRDGenerator reports whether the workspace has a program of its own that makes CRDs.
func (v *View) HasCRDGenerator() bool { return len(v.holding(crdGenerator)) > 0 }

// CRDScripts gives the text of the scripts that may change the schemas of generated CRDs.
func (v *View) CRDScripts() string {
	var text strings.Builder
	for _, path := range v.holding(crdScript) {
		if file, err := v.Read(path); err == nil {
			text.WriteString(file.Text)
		}
	}
	return text.String()
}
