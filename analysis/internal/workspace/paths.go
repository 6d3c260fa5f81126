package workspace

import (
	"io/fs"
	"path/filepath"
	"slices"
)

// ManifestsAt lists the files that View.Expand reads for a path, for a caller that needs only some of them.
func (w *Workspace) ManifestsAt(path string) []string {
	return w.expand(path, "", w.disk.holdsManifests)
}

// FilesAt is ManifestsAt for files of any name.
func (w *Workspace) FilesAt(path string) []string {
	return w.expand(path, "", func(string) bool { return true })
}

// Spellings lists the paths at which a file that is yet to be written would appear: the given one, its real one, and
// those through a link in the workspace.
func (w *Workspace) Spellings(path string) []string {
	actual := path
	for dir := range upward(filepath.Dir(path)) {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			actual = filepath.Join(target, path[len(dir):])
			break
		}
	}
	spellings := []string{path, actual}
	_ = filepath.WalkDir(w.rootOf(filepath.Dir(actual)), func(link string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // Helm cannot read it either
		case entry.IsDir() && (entry.Name() == ".git" || entry.Name() == "node_modules"):
			return fs.SkipDir
		case entry.Type()&fs.ModeSymlink != 0:
			if target, err := filepath.EvalSymlinks(link); err == nil && within(target, actual) {
				spellings = append(spellings, filepath.Join(link, actual[len(target):]))
			}
		}
		return nil
	})
	return slices.Compact(spellings)
}

type otherConfigQuestion string

// ConfigOf gives the settings for another file than the view's.
func (v *View) ConfigOf(path string) *Config {
	return ask(v, otherConfigQuestion(path), func(w *Workspace) *Config { return w.Config(path) }, sameConfig)
}
