package report

import (
	"os"
	"path/filepath"
)

// repositoryPath spells a path as GitHub needs it: from the root of the repository, and through no link. Outside any, it is Path.
func repositoryPath(path string) string {
	dir, _ := os.Getwd() // With no working directory, the file's own repository is still found.
	// A checkout with no git at hand has no .git, and only the variable tells its root.
	for _, root := range []string{repositoryOf(dir), repositoryOf(filepath.Dir(path)), os.Getenv("GITHUB_WORKSPACE")} {
		for _, spell := range []func(string) string{withoutLinks, filepath.Clean} {
			if relative, err := filepath.Rel(spell(root), spell(path)); root != "" && err == nil && filepath.IsLocal(relative) {
				return filepath.ToSlash(relative)
			}
		}
	}
	return Path(path)
}

// repositoryOf gives "" for a folder that is in none.
func repositoryOf(dir string) string {
	for ; filepath.IsAbs(dir); dir = filepath.Dir(dir) {
		if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil {
			return dir
		} else if dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
