package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"helm.sh/helm/v4/pkg/ignore"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// disk remembers each answer of the file system, so that it can tell later which have changed.
type disk struct {
	ourGroups []string
	// confine and roots are those of Options.
	confine bool
	roots   []string

	stats     memo[string, status]
	listings  memo[string, listing]
	files     memo[string, loaded]
	rawFiles  memo[string, rawFile]
	tracked   memo[string, map[string]bool]
	summaries memo[string, summary]
	links     memo[string, string]
	trees     memo[fileSet, []string]
	indexes   memo[fileSet, *index]
	rendered  memo[string, loaded]
	helmRules memo[string, *ignore.Rules]
	// everIndexed holds each fileSet whose files have been read once. Indexing them again is quick.
	everIndexed *sync.Map
}

type status struct {
	exists, isDir bool
}

// stamp tells one version of a file or folder from the next.
type stamp struct {
	size, modified int64
	// changed is the inode's time, which `cp -p`, `rsync -t` and `mv` cannot set back.
	changed int64
	mode    fs.FileMode
	// recent marks a stamp taken so soon after a write that another write could leave it the same. It is
	// cleared once the content has been found unchanged at a later time, and is nil if it was never set.
	recent *atomic.Bool
}

type listing struct {
	stamp   stamp
	entries []fs.DirEntry
	err     error
}

type loaded struct {
	version version
	file    *source.File
	err     error
}

type rawFile struct {
	version version
	data    string
}

// summary is all that the index keeps of a file.
type summary struct {
	version version
	kinds   []string
}

type version struct {
	stamp stamp
	hash  uint64
}

func statusOf(path string) status {
	info, err := os.Stat(path)
	if err != nil {
		info, err = os.Lstat(path) // A link that leads nowhere is there, and cannot be read.
	}
	return status{exists: err == nil, isDir: err == nil && info.IsDir()}
}

func stampOf(info fs.FileInfo, err error) stamp {
	if err != nil {
		return stamp{}
	}
	const clockTick = 2 * time.Second // of the coarsest file systems
	changed := changeTime(info)
	s := stamp{size: info.Size(), modified: info.ModTime().UnixNano(), changed: changed, mode: info.Mode()}
	if time.Since(time.Unix(0, changed)).Abs() < clockTick {
		s.recent = &atomic.Bool{}
		s.recent.Store(true)
	}
	return s
}

func (d *disk) stat(path string) status {
	return d.stats.get(path, func() status { return statusOf(path) })
}

func (d *disk) list(dir string) listing {
	return d.listings.get(dir, func() listing { return list(dir) })
}

func list(dir string) listing {
	found := listing{stamp: stampOf(os.Stat(dir))}
	found.entries, found.err = os.ReadDir(dir)
	return found
}

func (d *disk) realPath(path string) string {
	return d.links.get(path, func() string { return realPath(path) })
}

// realPath follows the links in as much of the path as exists.
func realPath(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if dir := filepath.Dir(path); dir != path {
		return filepath.Join(realPath(dir), filepath.Base(path))
	}
	return path
}

func (d *disk) read(path string) (*source.File, error) {
	found := d.files.get(path, func() loaded { return d.load(path) })
	return found.file, found.err
}

// kinds keeps the text only of tests and of files that name our API groups: most files of a large repository are never needed again.
func (d *disk) kinds(path string) []string {
	return d.summaries.get(path, func() summary {
		found, ok := d.files.peek(path)
		if !ok {
			found = d.load(path)
		}
		if unread, ok := errors.AsType[*ReadError](found.err); ok {
			return summary{found.version, unread.kinds(d.ourGroups)}
		} else if found.err != nil {
			return summary{version: found.version}
		}
		kinds := sniffKinds(path, found.file.Text, d.ourGroups)
		if slices.Contains(kinds, OurGroup) || slices.Contains(kinds, testKind) {
			d.files.get(path, func() loaded { return found })
		}
		return summary{found.version, kinds}
	}).kinds
}

// raw gives the bytes of one of git's files, or none if it cannot be read.
func (d *disk) raw(path string) string {
	return d.rawFiles.get(path, func() rawFile {
		info, err := os.Stat(path)
		var data []byte
		if err == nil && info.Mode().IsRegular() {
			data, _ = os.ReadFile(path)
		}
		return rawFile{version{stampOf(info, err), maphash.Bytes(hashSeed, data)}, string(data)}
	}).data
}

var hashSeed = maphash.MakeSeed()

func (d *disk) load(path string) loaded {
	info, err := os.Stat(path)
	found := loaded{version: version{stamp: stampOf(info, err)}}
	switch {
	case d.leadsOutside(path):
		found.err = linkedOutside(path)
	case err != nil:
		found.err = refusedBySystem(path, err)
	case info.IsDir():
		found.err = fmt.Errorf("%s is not an ordinary file", path)
		if _, err := os.ReadDir(path); err != nil {
			found.err = refusedBySystem(path, err)
		}
	case !info.Mode().IsRegular():
		found.err = unreadable(diag.NotChecked, path, "this is not an ordinary file: remove it, or exclude it")
	case info.Size() > source.MaxFileSize:
		found.err = tooLarge(path)
	}
	if found.err != nil {
		return found
	}
	data, err := os.ReadFile(path)
	if err != nil {
		found.err = refusedBySystem(path, err)
		return found
	}
	found.version.hash = maphash.Bytes(hashSeed, data)
	found.file, found.err = decode(path, data)
	return found
}

func decode(path string, data []byte) (*source.File, error) {
	if bytes.HasPrefix(data, []byte(gitCryptHeader)) {
		return nil, encrypted(path)
	}
	text, err := source.Decode(data)
	file := newFile(path, text)
	if err != nil {
		end := source.Span{Start: len(text), End: len(text)}
		code := diag.YAMLSyntax
		if source.IsForeign(file) {
			code = diag.NotChecked
		}
		return nil, &ReadError{Code: code, Location: source.Location{File: file, Span: end}, Message: err.Error()}
	}
	return file, nil
}

func (s stamp) matches(now stamp) bool {
	return s.size == now.size && s.modified == now.modified && s.changed == now.changed && s.mode == now.mode
}

// settled reports whether any later write would have changed the stamp.
func (s stamp) settled() bool { return s.recent == nil || !s.recent.Load() }

// confirm is given the stamp of a later reading, and whether that found the same. It passes the answer on.
func (s stamp) confirm(later stamp, isSame bool) bool {
	if isSame && !s.settled() && later.settled() && s.matches(later) {
		s.recent.Store(false)
	}
	return isSame
}

func (l listing) current(dir string, isSuspect bool) bool {
	if l.stamp.settled() && !isSuspect && l.stamp.matches(stampOf(os.Stat(dir))) {
		return true
	}
	now := list(dir)
	return l.stamp.confirm(now.stamp, slices.EqualFunc(l.entries, now.entries, func(a, b fs.DirEntry) bool {
		return a.Name() == b.Name() && a.Type() == b.Type()
	}))
}

// suspecting gives a test of whether a path, or the file that it is known to lead to, is at or under one of some others.
func (d *disk) suspecting(suspects []string) func(path string) bool {
	set := map[string]bool{}
	for _, path := range suspects {
		set[path] = true
	}
	return func(path string) bool {
		if len(set) == 0 {
			return false
		}
		for above := range upward(path) {
			if set[above] {
				return true
			}
		}
		target, _ := d.links.peek(path)
		return set[target]
	}
}

func (d *disk) refresh(suspects []string) *disk {
	next := &disk{ourGroups: d.ourGroups, confine: d.confine, roots: d.roots, everIndexed: d.everIndexed}
	isSuspect := d.suspecting(suspects)
	current := func(path string, v version) bool {
		if isSame := v.stamp.matches(stampOf(os.Stat(path))); !isSame || v.stamp.settled() && !isSuspect(path) {
			return isSame
		}
		now := d.load(path).version
		return v.stamp.confirm(now.stamp, now.hash == v.hash)
	}
	dropped := []bool{
		d.stats.copyTo(&next.stats, func(path string, s status) bool { return s == statusOf(path) }),
		d.links.copyTo(&next.links, func(path, target string) bool { return target == realPath(path) }),
		d.listings.copyTo(&next.listings, func(dir string, l listing) bool { return l.current(dir, isSuspect(dir)) }),
		d.files.copyTo(&next.files, func(path string, l loaded) bool { return current(path, l.version) }),
		d.rawFiles.copyTo(&next.rawFiles, func(path string, f rawFile) bool { return current(path, f.version) }),
		d.summaries.copyTo(&next.summaries, func(path string, s summary) bool { return current(path, s.version) }),
	}
	if !slices.Contains(dropped, true) {
		return d
	}
	return next
}
