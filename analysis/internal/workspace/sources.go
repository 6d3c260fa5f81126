package workspace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ChartFiles gives the other files of the charts around the view's own, from which a template's actions may take text.
// Tests and files that are not text are left out. It is not recorded.
func (v *View) ChartFiles() []*source.File {
	charts := v.workspace.ChartsAround(v.from)
	if len(charts) == 0 {
		return nil
	}
	return v.readable(v.workspace.expand(charts[len(charts)-1], "", func(path string) bool {
		return !isNamedAsTest(path) && !slices.Contains([]string{".md", ".tgz"}, strings.ToLower(filepath.Ext(path)))
	}))
}

// FilesWith gives the other files that may hold a kind, or Patches. It is not recorded.
func (v *View) FilesWith(kind string) []*source.File {
	return v.readable(v.workspace.candidates(v.from, kind, false, v.alone))
}

func (v *View) readable(paths []string) (files []*source.File) {
	for _, path := range paths {
		if file, err := v.Read(path); err == nil && path != v.from {
			files = append(files, file)
		}
	}
	return files
}
