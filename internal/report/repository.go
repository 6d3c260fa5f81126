package report

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/preadmit/preadmit/analysis"
)

// repositoryPaths spells the paths of one report as GitHub needs them: from the root of the repository, and through no link.
// It asks the disk once for each file and folder.
type repositoryPaths struct {
	workingDir string
	roots      map[string]string // by folder
	spelt      map[string]string // by file
}

func newRepositoryPaths() *repositoryPaths {
	dir, _ := os.Getwd() // With no working directory, a file's own repository is still found.
	return &repositoryPaths{dir, map[string]string{}, map[string]string{}}
}

// of is Path for a file outside any repository.
func (r *repositoryPaths) of(path string) string {
	if _, known := r.spelt[path]; !known {
		r.spelt[path] = r.find(path)
	}
	return r.spelt[path]
}

// place is Place with a path from the repository's root.
func (r *repositoryPaths) place(at analysis.Location) string {
	start := at.File.Position(at.Span.Start)
	return fmt.Sprintf("%s:%d:%d", r.of(at.File.Path), start.Line, start.Column)
}

func (r *repositoryPaths) find(path string) string {
	// A checkout with no git at hand has no .git, and only the variable tells its root.
	for _, root := range []string{r.rootOf(r.workingDir), r.rootOf(filepath.Dir(path)), os.Getenv("GITHUB_WORKSPACE")} {
		if root == "" {
			continue
		}
		for _, spell := range []func(string) string{withoutLinks, filepath.Clean} {
			if relative, err := filepath.Rel(spell(root), spell(path)); err == nil && filepath.IsLocal(relative) {
				return filepath.ToSlash(relative)
			}
		}
	}
	return Path(path)
}

// rootOf gives "" for a folder that is in no repository.
func (r *repositoryPaths) rootOf(dir string) string {
	root, known := r.roots[dir]
	if known || !filepath.IsAbs(dir) {
		return root
	}
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
		root = dir
	} else if parent := filepath.Dir(dir); parent != dir {
		root = r.rootOf(parent)
	}
	r.roots[dir] = root
	return root
}

func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
