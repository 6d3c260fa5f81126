// Package generated ties the CRDs of a workspace to the Go types that controller-gen made them of.
//
// It follows the types from each root kind, walks a CRD's schema beside them, and notes where each rule came from and
// where the two differ. The result is an overlay: the CRD as it would be generated now, whose nodes stand in the Go files.
// What the types do not tell, such as the fields of a type from another module, stays as the CRD has it.
package generated

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// A Project is the Go code of a workspace, which it reads as it is asked. It is not safe for concurrent use.
type Project struct {
	view *workspace.View
	// draft stands in for the file of its path. It may be nil.
	draft    *source.File
	packages map[string]*goPackage
	imported map[importKey]*goPackage
	schemas  map[*marker.Decl]*schema
	// uses has the named types that each is made of, and within those whose schemas are being built.
	uses    map[*marker.Decl][]*marker.Decl
	within  []*marker.Decl
	files   map[*marker.Decl][]string
	scripts *scripts
}

type importKey struct {
	file *marker.File
	name string
}

// In gives the project that a view sees. If draft is not nil, it takes the place of the file that it is a version of.
func In(view *workspace.View, draft *source.File) *Project {
	return &Project{
		view: view, draft: draft, packages: map[string]*goPackage{}, imported: map[importKey]*goPackage{},
		schemas: map[*marker.Decl]*schema{}, uses: map[*marker.Decl][]*marker.Decl{}, files: map[*marker.Decl][]string{},
		scripts: scriptsOf(view.CRDScripts),
	}
}

// A goPackage is the Go files of a folder.
type goPackage struct {
	dir, name, group, version string
	types                     map[string]*marker.Decl
	files                     []*marker.File
	// optional is set if its fields are optional unless they say otherwise.
	optional bool
}

func (p *Project) packageAt(dir string) *goPackage {
	if p.packages[dir] != nil {
		return p.packages[dir]
	}
	pkg := &goPackage{dir: dir, types: map[string]*marker.Decl{}}
	p.packages[dir] = pkg
	skipped := false
	for _, file := range p.view.GoFiles(dir) {
		if p.draft != nil && file.Path == p.draft.Path {
			file = p.draft
		}
		read := marker.Of(file)
		pkg.name, pkg.files = cmp.Or(pkg.name, read.Package), append(pkg.files, read)
		for _, decl := range read.Types {
			pkg.types[decl.Name] = decl
		}
		for _, m := range read.Markers {
			switch m.Keyword {
			case marker.GroupName:
				pkg.group = m.Value.Str()
			case marker.VersionName:
				pkg.version = m.Value.Str()
			case marker.Optional:
				pkg.optional = true
			case marker.Skip:
				skipped = true
			}
		}
	}
	if pkg.version = cmp.Or(pkg.version, pkg.name); skipped {
		pkg.group = ""
	}
	return pkg
}

func (p *Project) packageOf(file *marker.File) *goPackage {
	return p.packageAt(filepath.Dir(file.Source.Path))
}

// Broken finds a file of the same package that does not parse, and gives its error or nil.
func (p *Project) Broken(file *source.File) *source.Error { return p.brokenIn(filepath.Dir(file.Path)) }

func (p *Project) brokenIn(dir string) *source.Error {
	for _, other := range p.packageAt(dir).files {
		if other.Err != nil {
			return other.Err
		}
	}
	return nil
}

// IsRetired reports whether the package of a file has a kind whose version is kept out of its CRD.
func (p *Project) IsRetired(file *marker.File) bool {
	for _, decl := range p.packageOf(file).types {
		if decl.Has(marker.SkipVersion) {
			return true
		}
	}
	return false
}

// resolve finds the declaration of a name in a file, or gives nil for one from outside the workspace.
func (p *Project) resolve(name *marker.Expr, in *marker.File) *marker.Decl {
	if decl := p.packageOf(in).types[name.Name]; name.Package == "" && decl != nil {
		return decl
	}
	key := importKey{in, cmp.Or(name.Package, ".")}
	if _, known := p.imported[key]; !known {
		p.imported[key] = p.importNamed(key.name, in)
	}
	if pkg := p.imported[key]; pkg != nil {
		return pkg.types[name.Name]
	}
	return nil
}

func (p *Project) importNamed(name string, in *marker.File) *goPackage {
	// A package is most often called as its folder is, and then no other need be read.
	imports := slices.Clone(in.Imports)
	if i := slices.IndexFunc(imports, func(i marker.Import) bool { return cmp.Or(i.Name, path.Base(i.Path)) == name }); i >= 0 {
		imports = imports[i : i+1]
	}
	for _, spec := range imports {
		if spec.Name != "" && spec.Name != name {
			continue
		}
		if dir := p.view.PackageDir(spec.Path, in.Source.Path); dir != "" && cmp.Or(spec.Name, p.packageAt(dir).name) == name {
			return p.packageAt(dir)
		}
	}
	return nil
}

// isRoot reports whether a type is a whole object, and may have a CRD.
func (p *Project) isRoot(decl *marker.Decl) bool {
	for hops := 0; decl != nil && decl.Type.Form == marker.Named && hops < 8; hops++ {
		decl = p.resolve(decl.Type, decl.File)
	}
	embeds := func(name string) bool {
		return slices.ContainsFunc(decl.Type.Fields, func(field *marker.Decl) bool { return field.Type.Name == name })
	}
	return decl != nil && embeds("TypeMeta") && embeds("ObjectMeta")
}

// A root is the type of a kind, with the paths of the files that declare it and all that it is made of, its own first.
type root struct {
	kind  kinds.Kind
	files []string
}

// rootsNear lists those that may have a type of a folder in them.
func (p *Project) rootsNear(dir string) (roots []root) {
	for _, dir := range p.view.APIsImporting(dir) {
		pkg := p.packageAt(dir)
		for _, in := range pkg.files {
			for _, decl := range in.Types {
				if pkg.group != "" && p.isRoot(decl) {
					roots = append(roots, root{kinds.Kind{Group: pkg.group, Kind: decl.Name}, p.filesOf(decl)})
				}
			}
		}
	}
	return roots
}

// kindsUsing lists the kinds that have some type of a file in them, those whose root is in that file first.
func kindsUsing(roots []root, file *source.File) []kinds.Kind {
	var own, others []kinds.Kind
	for _, r := range roots {
		if r.files[0] == file.Path {
			own = append(own, r.kind)
		} else if !slices.Contains(others, r.kind) && slices.Contains(r.files, file.Path) {
			others = append(others, r.kind)
		}
	}
	return append(own, slices.DeleteFunc(others, func(kind kinds.Kind) bool { return slices.Contains(own, kind) })...)
}

// filesOf lists the paths of the files that declare a type and all that it is made of.
func (p *Project) filesOf(root *marker.Decl) (paths []string) {
	if known := p.files[root]; known != nil {
		return known
	}
	p.named(root)
	seen, files := map[*marker.Decl]bool{root: true}, map[*marker.File]bool{}
	for queue := []*marker.Decl{root}; len(queue) > 0; queue = queue[1:] {
		if file := queue[0].File; !files[file] {
			files[file], paths = true, append(paths, file.Source.Path)
		}
		for _, used := range p.uses[queue[0]] {
			if !seen[used] {
				seen[used], queue = true, append(queue, used)
			}
		}
	}
	p.files[root] = paths
	return paths
}

// rootsOf lists the types that are called as a kind, in the packages of its group.
func (p *Project) rootsOf(kind kinds.Kind) (roots []*marker.Decl) {
	for _, dir := range p.view.APIsOf(kind.Group) {
		if pkg := p.packageAt(dir); pkg.group == kind.Group && pkg.types[kind.Kind] != nil {
			roots = append(roots, pkg.types[kind.Kind])
		}
	}
	return roots
}
