// Package workspace is the analysis's only way to the disk: files with unsaved
// text laid over them, the index of names, settings, and rendered charts.
package workspace

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Options says where the workspace is and what may be done in it.
type Options struct {
	// Roots are absolute paths of folders or files.
	Roots []string
	// Groups are the API groups of the kinds that hold CEL.
	Groups []string
	// Confine refuses to follow a path or a link out of the roots. It implies Offline.
	Confine bool
	// Offline keeps helm and kustomize from the network.
	Offline bool
	// AllowPrograms lets helm and kustomize run.
	AllowPrograms bool
	// Piped has the bytes of files that are on no disk, by their paths.
	Piped map[string]*io.SectionReader
}

func (o Options) isOffline() bool { return o.Offline || o.Confine }

// Workspace is one state of the files. It reads lazily, and what it has read
// stays as it was. It is safe for concurrent use, and takes absolute paths.
type Workspace struct {
	options  Options
	overlays map[string]*overlay
	disk     *disk

	configs   memo[string, *Config]
	kustomize memo[string, *kustomization]
	above     memo[string, []*kustomization]
	renames   memo[scope, renames]
	searchers memo[scope, Searcher]
	roots     memo[string, []string]

	settingsFiles memo[string, []string]
	piped         memo[string, loaded]
	sharing       sharing
}

type overlay struct {
	file  *source.File
	kinds func() []string
}

// New reads nothing yet.
func New(options Options) *Workspace {
	empty := &disk{ourGroups: options.Groups, confine: options.Confine, roots: options.Roots, everIndexed: &sync.Map{}}
	return &Workspace{options: options, disk: empty}
}

// WithOptions changes the options. It keeps what has been read, unless they change what may be.
func (w *Workspace) WithOptions(options Options) *Workspace {
	next := New(options)
	next.overlays = w.overlays
	if options.Confine == w.disk.confine && (!options.Confine || slices.Equal(options.Roots, w.disk.roots)) {
		next.disk = w.disk
	}
	return next
}

// WithOverlay lays unsaved text over a file, which need not exist.
func (w *Workspace) WithOverlay(path, text string) *Workspace {
	text = strings.TrimPrefix(text, "\ufeff")
	if known := w.overlays[path]; known != nil && known.file.Text == text {
		return w
	}
	saved, _ := w.disk.files.peek(path)
	file := newFile(path, text).After(saved.file)
	if saved.file != nil && saved.file.Text == text {
		file = saved.file
	} else if known := w.overlays[path]; known != nil {
		file.After(known.file)
	}
	groups := w.options.Groups
	overlays := map[string]*overlay{path: {file, sync.OnceValue(func() []string { return sniffKinds(path, text, groups) })}}
	for other, known := range w.overlays {
		if other != path {
			overlays[other] = known
		}
	}
	return &Workspace{options: w.options, overlays: overlays, disk: w.disk}
}

// WithoutOverlay goes back to what the disk holds.
func (w *Workspace) WithoutOverlay(path string) *Workspace {
	overlays := maps.Clone(w.overlays)
	delete(overlays, path)
	return &Workspace{options: w.options, overlays: overlays, disk: w.disk}
}

// Refresh forgets what has changed on disk. It gives the same workspace if nothing has.
// The suspects are files and folders whose content is compared even if their size and times are the same.
func (w *Workspace) Refresh(suspects ...string) *Workspace {
	fresh := w.disk.refresh(suspects)
	if fresh == w.disk {
		return w
	}
	return &Workspace{options: w.options, overlays: w.overlays, disk: fresh}
}

// Read gives a file, wherever it is. Under Confine it follows no link out of the workspace.
func (w *Workspace) Read(path string) (*source.File, error) {
	if unsaved := w.overlays[path]; unsaved != nil {
		if len(unsaved.file.Text) > source.MaxFileSize {
			return nil, tooLarge(path)
		}
		return unsaved.file, nil
	}
	if piped := w.options.Piped[path]; piped != nil {
		found := w.piped.get(path, func() loaded { return loadPiped(path, piped) })
		return found.file, found.err
	}
	return w.disk.read(path)
}

// RootOf is the nearest folder at or above path with a .preadmit.yaml or a .git, else path itself.
func RootOf(path string) string { return New(Options{}).rootOf(path) }

func (w *Workspace) rootOf(path string) string {
	for dir := range upward(path) {
		if w.Exists(filepath.Join(dir, ConfigName)) || w.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return path
}

// Exists reports whether there is a file or folder at path, saved or not.
func (w *Workspace) Exists(path string) bool {
	return !w.isOnDisk(path) || w.disk.stat(path).exists
}

// IsFolder reports whether there is one at path.
func (w *Workspace) IsFolder(path string) bool { return w.disk.stat(path).isDir }

// IsOverlaid reports whether a file has unsaved text laid over it.
func (w *Workspace) IsOverlaid(path string) bool { return w.overlays[path] != nil }

// isOnDisk reports whether the disk is where to look for a file.
func (w *Workspace) isOnDisk(path string) bool {
	return w.overlays[path] == nil && w.options.Piped[path] == nil
}

// rootsFor gives where a file's names are looked up.
func (w *Workspace) rootsFor(path string) []string {
	if module := w.moduleAround(path); module != "" {
		return []string{module}
	}
	if withinAny(w.options.Roots, path) || w.speaksForRoot(path) {
		return w.options.Roots
	}
	return w.roots.get(path, func() []string { return []string{w.rootOf(path)} })
}

// upward yields path and each folder above it.
func upward(path string) func(func(string) bool) {
	return func(yield func(string) bool) {
		for yield(path) && filepath.Dir(path) != path {
			path = filepath.Dir(path)
		}
	}
}

func within(dir, path string) bool {
	rest, found := strings.CutPrefix(path, dir)
	return found && (rest == "" || os.IsPathSeparator(rest[0]) || dir != "" && os.IsPathSeparator(dir[len(dir)-1]))
}

func withinAny(dirs []string, path string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return within(dir, path) })
}

// resolve reads a path as a file in dir spells it.
func resolve(dir, path string) string {
	if path = filepath.FromSlash(path); filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
