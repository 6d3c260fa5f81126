package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// View is the workspace as one file sees it. It records what it is asked, so a
// result holds for as long as the same questions get the same answers. It is
// safe for concurrent use.
type View struct {
	workspace *Workspace
	from      string
	alone     bool
	// Record is kept by results in place of the view, which would keep a whole workspace alive.
	*Record
}

// Record holds a view's questions and answers.
type Record struct {
	mu      sync.Mutex
	answers map[any]func(*Workspace) bool
	// heldIn is the last workspace that gave the same answers, when there were so many.
	heldIn weak.Pointer[Workspace]
	held   int
}

type (
	readQuestion   string
	expandQuestion string
	configQuestion struct{}
	patchQuestion  string
	listedQuestion string
	nameQuestion   struct{ doc *source.Document }
	limitQuestion  struct{}
	searchQuestion struct {
		from *source.File
		Query
	}
)

// View starts recording for the file at path.
func (w *Workspace) View(path string) *View {
	return &View{workspace: w, from: path, Record: &Record{answers: map[any]func(*Workspace) bool{}}}
}

// ViewAlone is View without the index: names are found only in the file itself and in unsaved files.
func (w *Workspace) ViewAlone(path string) *View {
	view := w.View(path)
	view.alone = true
	return view
}

// ask answers a question, and keeps the means to ask it again.
func ask[T any](v *View, question any, answer func(*Workspace) T, same func(a, b T) bool) T {
	got := answer(v.workspace)
	v.mu.Lock()
	defer v.mu.Unlock()
	v.answers[question] = func(w *Workspace) bool { return same(got, answer(w)) }
	return got
}

// Current reports whether w would give the same answers.
func (r *Record) Current(w *Workspace) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heldIn.Value() == w && r.held == len(r.answers) {
		return true
	}
	for _, holds := range r.answers {
		if !holds(w) {
			return false
		}
	}
	r.heldIn, r.held = weak.Make(w), len(r.answers)
	return true
}

// Paths lists the files that were read by name or through a folder, found or not.
func (r *Record) Paths() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	var paths []string
	for question := range r.answers {
		if path, ok := question.(readQuestion); ok {
			paths = append(paths, string(path))
		}
	}
	slices.Sort(paths)
	return paths
}

// Has reports whether Paths would list a path.
func (r *Record) Has(path string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.answers[readQuestion(path)] != nil
}

func sameFile(a, b *source.File) bool {
	return a == b || a != nil && b != nil && a.Path == b.Path && a.Text == b.Text
}

// Read gives a file that the view's own file may read.
func (v *View) Read(path string) (*source.File, error) {
	from := v.from
	got := ask(v, readQuestion(path), func(w *Workspace) (got loaded) {
		if got.err = w.confined(from, path); got.err == nil || path == from {
			got.file, got.err = w.Read(path)
		}
		return got
	}, func(a, b loaded) bool { return sameFile(a.file, b.file) && fmt.Sprint(a.err) == fmt.Sprint(b.err) })
	return got.file, got.err
}

// Expand gives the files that an entry names: one file, the manifests in a
// folder at any depth, or what a glob matches. The entry is relative to dir.
// A missing path is fs.ErrNotExist; a folder or glob may well give nothing.
func (v *View) Expand(dir, entry string) ([]*source.File, error) {
	paths, err := v.locate(dir, entry)
	if err != nil {
		return nil, err
	}
	return v.readAll(paths)
}

func (v *View) locate(dir, entry string) ([]string, error) {
	path := resolve(dir, entry)
	base, pattern := path, ""
	if !v.workspace.Exists(path) && strings.ContainsAny(entry, "*?[{") {
		if base, pattern = doublestar.SplitPattern(filepath.ToSlash(entry)); !doublestar.ValidatePattern(pattern) {
			return nil, errors.New("the glob is not well formed")
		}
		base = resolve(dir, base)
	}
	if err := v.confined(base); err != nil {
		return nil, err
	}
	return ask(v, expandQuestion(path), func(w *Workspace) []string {
		return w.expand(base, pattern, w.disk.holdsManifests)
	}, slices.Equal), nil
}

func (v *View) readAll(paths []string) ([]*source.File, error) {
	files := make([]*source.File, len(paths))
	for i, path := range paths {
		var err error
		if files[i], err = v.Read(path); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// expand does not honour .gitignore: a test must see the same files wherever it runs.
func (w *Workspace) expand(base, pattern string, wanted func(string) bool) []string {
	if pattern == "" && !w.disk.stat(base).isDir {
		return []string{base}
	}
	paths := (&walker{disk: w.disk, wanted: wanted}).run(base, gitView{})
	for unsaved := range w.overlays {
		if within(base, unsaved) && wanted(unsaved) {
			paths = append(paths, unsaved)
		}
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool {
		return pattern != "" && !matchesUnder(pattern, base, path)
	})
}

// matchesUnder reports whether a glob, relative to dir, matches path or a folder above it.
func matchesUnder(pattern, dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	relative = filepath.ToSlash(relative)
	return err == nil && (doublestar.MatchUnvalidated(pattern, relative) || doublestar.MatchUnvalidated(pattern+"/**", relative))
}

// Search lists the workspace's documents that a query asks for. CRDs and OpenAPI documents also come from the
// configured schema paths.
func (v *View) Search(from *source.File, q Query) []*source.Document {
	alone := v.alone
	return ask(v, searchQuestion{from, q}, func(w *Workspace) []*source.Document {
		return w.searcher(from.Path, alone).Search(from, q)
	}, func(a, b []*source.Document) bool {
		return slices.EqualFunc(a, b, func(a, b *source.Document) bool { return a.Span == b.Span && sameFile(a.File, b.File) })
	})
}

// Config gives the settings for the view's file.
func (v *View) Config() *Config {
	from := v.from
	return ask(v, configQuestion{}, func(w *Workspace) *Config { return w.Config(from) }, sameConfig)
}

// Names lists what a document may be called in a cluster: its own name, then
// each that a kustomization's namePrefix and nameSuffix make of it.
func (v *View) Names(doc *source.Document) []string {
	alone := v.alone
	return ask(v, nameQuestion{doc}, func(w *Workspace) []string { return w.names(doc, alone) }, slices.Equal)
}

// HasTooManyNames reports whether kustomizations rename the view's file in more ways than Names follows.
func (v *View) HasTooManyNames() bool {
	from := v.from
	return !v.alone && ask(v, limitQuestion{}, func(w *Workspace) bool { return len(w.renamesFor(from)[from]) > MaxRenames }, same)
}

func same[T comparable](a, b T) bool { return a == b }

// IsPatch reports whether a kustomization applies the file as a patch.
func (v *View) IsPatch(path string) bool {
	return ask(v, patchQuestion(path), func(w *Workspace) bool { return w.IsPatch(path) }, same)
}

// IsUnlisted reports whether a file lies under a kustomization that does not have it among its resources.
func (v *View) IsUnlisted(path string) bool {
	return ask(v, listedQuestion(path), func(w *Workspace) bool { return w.IsUnlisted(path) }, same)
}

// List names what is in a folder, with a slash after each folder. It is not recorded.
func (v *View) List(dir string) []string {
	if v.workspace.confined(v.from, dir) != nil {
		return nil
	}
	var names []string
	for _, entry := range v.workspace.disk.list(dir).entries {
		if entry.IsDir() || entry.Type()&fs.ModeSymlink != 0 && v.workspace.disk.stat(filepath.Join(dir, entry.Name())).isDir {
			names = append(names, entry.Name()+"/")
		} else if isManifest(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	return names
}
