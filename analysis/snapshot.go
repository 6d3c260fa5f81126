// Package analysis checks and tests the CEL in Kubernetes YAML and in Go markers. The language
// server and every command are its clients: files and offsets go in, and plain
// data comes out. All paths are absolute.
package analysis

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/header"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/release"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Options says where the workspace is, and what may be done in it.
type Options struct {
	// Roots are the folders in which names are looked up. A file outside them has
	// the workspace that RootOf gives.
	Roots []string
	// KubernetesVersion, such as "1.34" or "1.31-1.37", overrides .preadmit.yaml. One that
	// CheckKubernetesVersion refuses is ignored.
	KubernetesVersion string
	// AllowPrograms lets tests run helm and kustomize.
	AllowPrograms bool
	// Confine is for a repository that is not trusted: no path in its files or settings, and no link, is followed out of the roots.
	// What is left unread is reported. It implies Offline.
	Confine bool
	// Offline keeps helm and kustomize from the network.
	Offline bool
	// Piped has the bytes of files that are on no disk, by their paths. Unlike overlays they can be too large to hold,
	// and are found only where a path names them.
	Piped map[string]*io.SectionReader
}

// Snapshot is one state of a workspace. It never changes, does its work on
// demand, and is safe for concurrent use. Deriving one is cheap.
type Snapshot struct {
	options   Options
	workspace *workspace.Workspace
	checked   checkCache
	summed    sumCache
	// derived has answers that a server asks for many times after each edit.
	derived cache.Memo
}

// Open starts on a workspace. It reads nothing yet.
func Open(options Options) *Snapshot {
	return newSnapshot(options, workspace.New(options.forWorkspace()))
}

func newSnapshot(options Options, w *workspace.Workspace) *Snapshot {
	return &Snapshot{options: options, workspace: w, checked: newCheckCache(), summed: cache.New[string, *coverageSum](1 << 12)}
}

func (o Options) forWorkspace() workspace.Options {
	return workspace.Options{
		Roots: o.Roots, Groups: hosts.Groups(), Confine: o.Confine, Offline: o.Offline, AllowPrograms: o.AllowPrograms, Piped: o.Piped,
	}
}

// RootOf is the nearest folder at or above path with a .preadmit.yaml or a .git, else path itself.
func RootOf(path string) string { return workspace.RootOf(path) }

// WithOptions keeps the unsaved text and changes the options.
func (s *Snapshot) WithOptions(options Options) *Snapshot {
	return newSnapshot(options, s.workspace.WithOptions(options.forWorkspace()))
}

// WithOverlay lays unsaved text over a file, which need not exist.
func (s *Snapshot) WithOverlay(path, text string) *Snapshot {
	return s.with(s.workspace.WithOverlay(path, text))
}

// WithoutOverlay goes back to what the disk holds for a file.
func (s *Snapshot) WithoutOverlay(path string) *Snapshot {
	return s.with(s.workspace.WithoutOverlay(path))
}

// Refresh takes in what has changed on disk, new files included. It gives the same snapshot if nothing has.
func (s *Snapshot) Refresh() *Snapshot { return s.with(s.workspace.Refresh()) }

// Reread is Refresh for a caller who has been told that some files or folders have changed. It does not go by their size and times.
func (s *Snapshot) Reread(paths ...string) *Snapshot { return s.with(s.workspace.Refresh(paths...)) }

func (s *Snapshot) with(next *workspace.Workspace) *Snapshot {
	if next == s.workspace {
		return s
	}
	return &Snapshot{options: s.options, workspace: next, checked: s.checked, summed: s.summed}
}

// File gives a file's text.
func (s *Snapshot) File(path string) (*File, error) { return s.workspace.Read(path) }

// Files lists the files that may concern us at or under each path, or under the
// roots if none is given, and the settings for those that have a mistake. It builds the index.
func (s *Snapshot) Files(ctx context.Context, paths ...string) ([]string, error) {
	return s.filesAmong(ctx, paths, true)
}

// yamlFiles is Files for a caller that has no use for Go files, and so need not read them.
func (s *Snapshot) yamlFiles(ctx context.Context, paths ...string) ([]string, error) {
	return s.filesAmong(ctx, paths, false)
}

func (s *Snapshot) filesAmong(ctx context.Context, paths []string, withGo bool) ([]string, error) {
	if len(paths) == 0 {
		paths = slices.DeleteFunc(slices.Clone(s.options.Roots), func(root string) bool { return !s.workspace.Exists(root) })
	}
	var files []string
	for _, path := range paths {
		if !s.workspace.Exists(path) {
			return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
		}
		if files = append(files, s.listing(path, false)...); withGo {
			files = append(files, s.listing(path, true)...)
		}
	}
	slices.Sort(files)
	return slices.Compact(files), ctx.Err()
}

// listing gives either the Go files or the others.
func (s *Snapshot) listing(path string, isGo bool) []string {
	type key struct {
		path string
		isGo bool
	}
	return cache.Once(&s.derived, key{path, isGo}, func() (files []string) {
		list := s.workspace.Files
		if isGo {
			list = s.workspace.MarkedFiles
		}
		for _, file := range list(path) {
			if s.mayConcern(file) && (file == path || !s.isShelved(file)) {
				files = append(append(files, file), s.settingsOf(file)...)
			}
		}
		return files
	})
}

// isShelved reports whether Helm never installs a chart's file. A test is listed in .helmignore for that very reason, and still runs.
func (s *Snapshot) isShelved(path string) bool {
	return s.workspace.IsHelmIgnored(path) && !slices.ContainsFunc(s.workspace.Kinds(path), mayBeTestKind)
}

// mayConcern does not parse.
func (s *Snapshot) mayConcern(path string) bool {
	if isSettings(path) || s.workspace.IsMisnamedSettings(path) || s.workspace.IsNamedManifest(path) {
		return true
	}
	return slices.ContainsFunc(s.workspace.Kinds(path), mayBeOurKind)
}

// likeOurKinds saves comparing each kind of a large repository with all of ours, each time that its files are listed.
var likeOurKinds = cache.New[string, bool](1 << 12)

func mayBeOurKind(kind string) bool {
	return likeOurKinds.GetOrCompute(kind, func() bool {
		return kind == workspace.OurGroup || kind == workspace.Unreadable || kind == workspace.Patches || kind == workspace.Markers ||
			header.NearestKind(hosts.All, kind) != nil || mayBeTestKind(kind)
	})
}

// isSettings reports whether a file is known by its name, having no kind.
func isSettings(path string) bool {
	return filepath.Base(path) == workspace.ConfigName || hosts.All.SettingsAt(path) != nil
}

// KubernetesVersions lists the versions that can be targeted, oldest first.
func KubernetesVersions() []string {
	var versions []string
	for minor := range release.All.Minors() {
		versions = append(versions, release.Only(minor).Setting())
	}
	return versions
}

// CheckKubernetesVersion says why a version or a range cannot be targeted, or gives nil.
func CheckKubernetesVersion(version string) error {
	_, err := release.Parse(version)
	return err
}

// KubernetesVersion is the version or the range that a file is checked for.
func (s *Snapshot) KubernetesVersion(path string) string {
	return s.targets(s.workspace.Config(path)).Setting()
}

// targets are the versions on each of which a document must work.
func (s *Snapshot) targets(config *workspace.Config) release.Set {
	if targets, err := release.Parse(s.options.KubernetesVersion); err == nil {
		return targets
	}
	return config.Targets
}

// Concerns reports whether a file holds something that is checked. Unlike Files, it parses.
func (s *Snapshot) Concerns(path string) bool {
	if !s.mayConcern(path) {
		return false
	}
	file, err := s.File(path)
	if err != nil || source.IsForeign(file) || isSettings(path) || s.workspace.IsMisnamedSettings(path) {
		return true
	}
	return holdsOurs(file) || s.holdsManifests(file)
}
