package workspace

import (
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// gitView is what git makes of one folder. It is read from git's files, since an editor may start no program.
type gitView struct {
	// repository is the top of the work tree, or "" outside one.
	repository string
	rules      ignoreRules
	// ignored is set in a folder that the rules ignore, where only what is tracked counts.
	ignored bool
}

// gitViewAbove gives the view from which to enter root. It has no rules if they ignore root, which is named.
func (d *disk) gitViewAbove(root string) gitView {
	var above []string
	for dir := range upward(root) {
		if above = append(above, dir); !d.stat(filepath.Join(dir, ".git")).exists {
			continue
		}
		var view gitView
		for i := len(above) - 1; i > 0; i-- {
			view = d.enter(view, above[i], func(name string) bool { return d.stat(filepath.Join(above[i], name)).exists })
			if view.rules.match(above[i-1], true) {
				return gitView{repository: dir}
			}
		}
		return view
	}
	return gitView{}
}

// enter adds a folder's own rules. Those of one repository do not reach into another.
func (d *disk) enter(view gitView, dir string, has func(name string) bool) gitView {
	if has(".git") {
		_, common := d.gitDirs(dir)
		view = gitView{repository: dir, rules: parseIgnoreRules(d.raw(filepath.Join(common, "info", "exclude")), dir)}
	}
	if has(".gitignore") {
		view.rules = slices.Concat(view.rules, parseIgnoreRules(d.ignoreFile(filepath.Join(dir, ".gitignore")), dir))
	}
	return view
}

// gitDirs finds a work tree's own git folder, and the one that it shares with the repository's other work trees.
func (d *disk) gitDirs(repository string) (own, common string) {
	own = filepath.Join(repository, ".git")
	if !d.stat(own).isDir {
		own = resolve(repository, strings.TrimSpace(strings.TrimPrefix(d.raw(own), "gitdir:")))
	}
	return own, resolve(own, strings.TrimSpace(d.raw(filepath.Join(own, "commondir"))))
}

// tracks reports whether git tracks a manifest or Go code at or under a path.
func (d *disk) tracks(repository, file string) bool {
	if repository == "" {
		return false
	}
	relative, _ := filepath.Rel(repository, file)
	return d.tracked.get(repository, func() map[string]bool {
		own, common := d.gitDirs(repository)
		hashSize := sha1.Size
		if strings.Contains(strings.ToLower(d.raw(filepath.Join(common, "config"))), "objectformat = sha256") {
			hashSize = sha256.Size
		}
		indexes, _ := filepath.Glob(filepath.Join(own, "sharedindex.*")) // the bulk of a split index
		tracked := map[string]bool{}
		for _, index := range append(indexes, filepath.Join(own, "index")) {
			for _, name := range indexEntries(d.raw(index), hashSize) {
				wanted := d.holdsManifests(resolve(repository, name)) || isGoCode(name)
				for ; wanted && !tracked[name]; name = path.Dir(name) {
					tracked[name] = true
				}
			}
		}
		return tracked
	})[filepath.ToSlash(relative)]
}

// indexEntries lists the paths in a git index, as far as it is sound. gitformat-index(5) has the layout.
// go-git's decoder refuses a split or sparse index and SHA-256, and tracked files would then go unchecked.
func indexEntries(data string, hashSize int) []string {
	const headerSize, statSize, extendedFlag, compressedVersion = 12, 40, 0x40, 4
	if len(data) < headerSize || !strings.HasPrefix(data, "DIRC") {
		return nil
	}
	version, count := data[7], binary.BigEndian.Uint32([]byte(data[8:headerSize]))
	var names []string
	name := ""
	for rest := data[headerSize:]; count > 0 && len(rest) > statSize+hashSize+4; count-- {
		at := statSize + hashSize + 2
		if rest[at-2]&extendedFlag != 0 {
			at += 2
		}
		dropped := len(name)
		if version == compressedVersion {
			// The name keeps all of the one before it but for this many bytes.
			for dropped = int(rest[at] & 0x7f); rest[at]&0x80 != 0 && at+1 < len(rest) && dropped <= len(name); at++ {
				dropped = (dropped+1)<<7 | int(rest[at+1]&0x7f)
			}
			at++
		}
		suffix, _, found := strings.Cut(rest[at:], "\x00")
		if !found || dropped > len(name) {
			break
		}
		name = name[:len(name)-dropped] + suffix
		names = append(names, name)
		if at += len(suffix) + 1; version != compressedVersion {
			at = (at + 7) &^ 7
		}
		rest = rest[min(at, len(rest)):]
	}
	return names
}
