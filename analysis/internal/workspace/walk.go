package workspace

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
)

// isManifest reports whether a name has an ending that kubectl reads in a folder.
func isManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// A fileType has an index of its own, so that work on YAML alone reads no Go.
type fileType int

const (
	manifests fileType = iota
	goCode
	scripts
)

func (d *disk) isOfType(t fileType) func(path string) bool {
	return [...]func(string) bool{manifests: d.holdsManifests, goCode: isGoCode, scripts: isScript}[t]
}

// A fileSet is the files of a type under a root.
type fileSet struct {
	root string
	fileType
}

// tree lists a set, less what git ignores. The root itself is named, and so is never ignored.
func (d *disk) tree(set fileSet) []string {
	return d.trees.get(set, func() []string {
		if !d.stat(set.root).isDir {
			return []string{set.root}
		}
		w := walker{disk: d, honourGit: true, wanted: d.isOfType(set.fileType), ownOnly: set.fileType != manifests}
		return w.run(set.root, d.gitViewAbove(set.root))
	})
}

// walker visits each real folder and file once. It takes links last, so that a
// file goes by its own name wherever it has one, and a loop of links ends.
type walker struct {
	disk      *disk
	honourGit bool
	wanted    func(path string) bool
	// ownOnly passes over vendor folders.
	ownOnly bool

	seen  map[string]bool
	links []step
	files []string
}

type step struct {
	path, real string
	git        gitView
}

func (w *walker) run(root string, git gitView) []string {
	w.seen = map[string]bool{}
	w.folder(step{root, w.disk.realPath(root), git})
	for i := 0; i < len(w.links); i++ {
		link := w.links[i]
		link.real = w.disk.realPath(link.path)
		target := w.disk.stat(link.path)
		// A link to a folder above would pull in all that lies beside the root.
		isFollowed := target.isDir && !within(link.real, w.disk.realPath(root))
		switch {
		case (isFollowed || w.wanted(link.path)) && w.disk.leadsOutside(link.path):
			w.files = append(w.files, link.path) // Reading it then says why not.
		case isFollowed:
			w.folder(link)
		case !target.isDir && !strings.HasPrefix(filepath.Base(link.path), ".#"): // Emacs locks a file with such a link.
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
	listed := w.disk.list(dir.path)
	if listed.err != nil {
		w.files = append(w.files, dir.path) // Reading it then says why not.
	}
	entries := listed.entries
	if w.honourGit {
		dir.git = w.disk.enter(dir.git, dir.path, func(name string) bool {
			return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == name })
		})
	}
	for _, entry := range entries {
		name, isLink := entry.Name(), entry.Type()&fs.ModeSymlink != 0
		path := filepath.Join(dir.path, name)
		if name == ".git" || name == "node_modules" || name == "vendor" && w.ownOnly || !entry.IsDir() && !isLink && !w.wanted(path) {
			continue
		}
		next := step{path, filepath.Join(dir.real, name), dir.git}
		next.git.ignored = dir.git.ignored || dir.git.rules.match(next.path, entry.IsDir())
		switch {
		case next.git.ignored && !w.disk.tracks(dir.git.repository, next.path):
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
	if !w.seen[file.real] && w.wanted(file.path) {
		w.seen[file.real] = true
		w.files = append(w.files, file.path)
	}
}
