package workspace

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
)

// A repository can point outside itself in two ways. The disk refuses links, so that no reader can forget to.
// Paths that a file spells are checked where they are followed, since only there is it known whose they are.

const outsideAdvice = "outside the workspace, and is not read until you trust the workspace " +
	"(in VS Code, leave Restricted Mode; in other editors, turn on `trustWorkspace`)"

// leadsOutside reports whether links take a path out of the workspace that it stands in.
func (d *disk) leadsOutside(path string) bool {
	if !d.confine {
		return false
	}
	roots := d.roots
	if !withinAny(roots, path) {
		roots = []string{d.folderAround(path)}
	}
	// Every file of the index comes here, and each path that realPath is asked about is resolved again at each refresh.
	if info, err := os.Lstat(path); err == nil && info.Mode().IsRegular() && !slices.Contains(roots, path) {
		path = filepath.Dir(path)
	}
	return !d.reallyWithin(roots, path)
}

// folderAround is the top of the workspace of a file that is in none of the roots.
func (d *disk) folderAround(path string) string {
	for dir := range upward(filepath.Dir(path)) {
		if d.stat(filepath.Join(dir, ConfigName)).exists || d.stat(filepath.Join(dir, ".git")).exists {
			return dir
		}
	}
	return filepath.Dir(path)
}

func (d *disk) reallyWithin(roots []string, path string) bool {
	target := d.realPath(path)
	return slices.ContainsFunc(roots, func(root string) bool { return within(d.realPath(root), target) })
}

func linkedOutside(path string) error {
	err := unreadable(diag.NotChecked, path, "a link leads from here to a place that is %s", outsideAdvice)
	err.severity, err.isOutside = diag.Warning, true
	return err
}

// ignoreFile gives the text of a .gitignore or a .helmignore. One that is not read hides nothing, and so needs no report.
func (d *disk) ignoreFile(path string) string {
	if d.leadsOutside(path) {
		return ""
	}
	return d.raw(path)
}

// confined refuses a path that, with its links followed, leads outside what from may read.
func (w *Workspace) confined(from, path string) error {
	if !w.options.Confine {
		return nil
	}
	roots := w.rootsFor(from)
	if roots[0] == from && len(roots) == 1 {
		roots = []string{filepath.Dir(from)} // a lone file may read its neighbours
	}
	if w.overlays[path] != nil && withinAny(roots, path) || w.disk.reallyWithin(roots, path) {
		return nil
	}
	return fmt.Errorf("%s is %s", path, outsideAdvice)
}

// confined records the answer, so that a refusal ends when the workspace is trusted.
func (v *View) confined(path string) error {
	type question string
	from := v.from
	return ask(v, question(path), func(w *Workspace) error { return w.confined(from, path) },
		func(a, b error) bool { return (a == nil) == (b == nil) })
}

// speaksForRoot reports whether a file is read only because it lies above a root. It must not widen what that root may read.
func (w *Workspace) speaksForRoot(path string) bool {
	return w.options.Confine && (filepath.Base(path) == ConfigName || IsKustomization(path)) &&
		slices.ContainsFunc(w.options.Roots, func(root string) bool { return within(filepath.Dir(path), root) })
}
