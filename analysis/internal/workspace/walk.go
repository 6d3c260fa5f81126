package workspace

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"
)

// isManifest reports whether a name has an ending that kubectl reads in a folder.
func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// tree lists the manifests under root, less what git ignores. The root itself
// is named, and so is never ignored.
func (d *disk) tree(root string) []string {
	return d.trees.get(root, func() []string {
		if !d.stat(root).isDir {
			return []string{root}
		}
		w := walker{disk: d, honourGit: true, wanted: isManifest}
		return w.run(root, d.inheritedPatterns(root))
	})
}

// inheritedPatterns gives the ignore rules of the folders above root, unless they ignore root.
func (d *disk) inheritedPatterns(root string) []gitignore.Pattern {
	var patterns []gitignore.Pattern
	for dir := range upward(root) {
		if dir != root {
			patterns = append(d.patterns(dir, ".gitignore"), patterns...)
		}
		if d.stat(filepath.Join(dir, ".git")).exists {
			patterns = append(d.patterns(dir, filepath.Join(".git", "info", "exclude")), patterns...)
			if gitignore.NewMatcher(patterns).Match(components(root), true) {
				return nil
			}
			return patterns
		}
	}
	return nil
}

func (d *disk) patterns(dir, name string) []gitignore.Pattern {
	file, err := d.read(filepath.Join(dir, name))
	if err != nil {
		return nil
	}
	var patterns []gitignore.Pattern
	for line := range strings.Lines(file.Text) {
		if line = strings.TrimRight(line, "\r\n"); strings.TrimSpace(line) != "" && line[0] != '#' {
			patterns = append(patterns, gitignore.ParsePattern(line, components(dir)))
		}
	}
	return patterns
}

func components(path string) []string {
	return strings.FieldsFunc(filepath.ToSlash(path), func(r rune) bool { return r == '/' })
}

// walker visits each real folder and file once. It takes links last, so that a
// file goes by its own name wherever it has one, and a loop of links ends.
type walker struct {
	disk      *disk
	honourGit bool
	wanted    func(name string) bool

	seen  map[string]bool
	links []step
	files []string
}

type step struct {
	path, real string
	patterns   []gitignore.Pattern
}

func (w *walker) run(root string, patterns []gitignore.Pattern) []string {
	w.seen = map[string]bool{}
	w.folder(step{root, w.disk.realPath(root), patterns})
	for i := 0; i < len(w.links); i++ {
		link := w.links[i]
		link.real = w.disk.realPath(link.path)
		switch target := w.disk.stat(link.path); {
		// A link to a folder above would pull in all that lies beside the root.
		case target.isDir && !within(link.real, w.disk.realPath(root)):
			w.folder(link)
		case target.exists && !target.isDir:
			w.file(link)
		}
	}
	slices.Sort(w.files)
	return w.files
}

func (w *walker) folder(dir step) {
	if w.seen[dir.real] {
		return
	}
	w.seen[dir.real] = true
	entries := w.disk.list(dir.path).entries
	if w.honourGit && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".gitignore" }) {
		dir.patterns = slices.Concat(dir.patterns, w.disk.patterns(dir.path, ".gitignore"))
	}
	ignored := gitignore.NewMatcher(dir.patterns)
	for _, entry := range entries {
		name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
		if name == ".git" || name == "node_modules" || !entry.IsDir() && !isLink && !w.wanted(name) {
			continue
		}
		next := step{filepath.Join(dir.path, name), filepath.Join(dir.real, name), dir.patterns}
		switch {
		case len(dir.patterns) > 0 && ignored.Match(components(next.path), entry.IsDir()):
		case isLink:
			w.links = append(w.links, next)
		case entry.IsDir():
			w.folder(next)
		default:
			w.file(next)
		}
	}
}

func (w *walker) file(file step) {
	if !w.seen[file.real] && w.wanted(filepath.Base(file.path)) {
		w.seen[file.real] = true
		w.files = append(w.files, file.path)
	}
}
