package analysis

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/baseline"
	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// BaselineName is the file of findings that lint and the editor leave out.
const BaselineName = ".preadmit-baseline.yaml"

// BaselineUpdate is the text that a baseline needs in order to record today's findings.
type BaselineUpdate struct {
	Path, Text string
	Findings   int
}

// ApplyBaseline parts diagnostics into those that are new and those that a baseline records.
// It needs all the diagnostics of a file at once.
func (s *Snapshot) ApplyBaseline(found []Diagnostic) (fresh, recorded []Diagnostic) {
	isRecorded, _ := s.matchBaselines(found)
	for i, d := range found {
		if isRecorded[i] {
			recorded = append(recorded, d)
		} else {
			fresh = append(fresh, d)
		}
	}
	return fresh, recorded
}

// CheckBaselines gives the diagnostics of the workspace's baselines themselves. It runs no test and no probe, and takes
// the results of those probes that have run.
func (s *Snapshot) CheckBaselines(ctx context.Context, probes ...*ProbeRun) ([]Diagnostic, error) {
	files, err := s.Files(ctx)
	scope := newLintScope(s.options.Roots, files, LintOptions{NoTests: true})
	if err != nil || len(s.baselinesOf(scope)) == 0 {
		return nil, err
	}
	found, err := s.checkFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	probed, err := s.probeDiagnostics(ctx, scope, probes)
	if err != nil {
		return nil, err
	}
	found = append(found, probed...)
	isRecorded, used := s.matchBaselines(found)
	return s.baselineDiagnostics(scope, found, isRecorded, used), nil
}

// baselineFor gives the path of the nearest baseline at or above a file or folder, or "".
// The search ends at the top of the repository, and passes that of a submodule.
func (s *Snapshot) baselineFor(path string) string {
	if s.workspace.IsFolder(path) {
		return s.baselineOfFolder(path)
	}
	return s.baselineOfFolder(filepath.Dir(path))
}

func (s *Snapshot) baselineOfFolder(dir string) string {
	type key string
	return cache.Once(&s.derived, key(dir), func() string {
		if candidate := filepath.Join(dir, BaselineName); s.workspace.Exists(candidate) {
			return candidate
		}
		if filepath.Dir(dir) == dir || s.workspace.Exists(filepath.Join(dir, ".git")) && !isUnder(filepath.Dir(dir), s.isRoot) {
			return ""
		}
		return s.baselineOfFolder(filepath.Dir(dir))
	})
}

func (s *Snapshot) isRoot(path string) bool { return slices.Contains(s.options.Roots, path) }

// rootFolder is the top of the workspace of a file or folder that was named.
func (s *Snapshot) rootFolder(path string) string {
	root := RootOf(path)
	_, err := s.File(root)
	if _, unreadable := errors.AsType[*workspace.ReadError](err); err == nil || unreadable {
		return filepath.Dir(root)
	}
	return root
}

func (s *Snapshot) baselinesOf(scope *lintScope) []string {
	paths := map[string]bool{}
	for _, set := range []map[string]bool{scope.paths, scope.files} {
		for path := range set {
			paths[s.baselineFor(path)] = true
		}
	}
	delete(paths, "")
	return slices.Sorted(maps.Keys(paths))
}

func (s *Snapshot) readBaseline(path string) *baseline.Baseline {
	file, err := s.File(path)
	if unread, ok := errors.AsType[*workspace.ReadError](err); ok {
		return baseline.Broken(unread.Location, unread.Message)
	} else if errors.Is(err, fs.ErrNotExist) {
		file = source.NewFile(path, "")
	} else if err != nil {
		return baseline.Broken(Location{File: source.NewFile(path, "")}, err.Error())
	}
	return baseline.Parse(file)
}

// isRecordable leaves out what must never be accepted in bulk: a failing test, and any sign that something was not checked.
func isRecordable(d Diagnostic) bool {
	return d.Code != diag.TestFailed && d.Code != diag.InvalidSettings && d.Code != diag.UnusedIgnore && !meansUnchecked(d)
}

func isErrorOrWarning(d Diagnostic) bool { return d.Severity == Error || d.Severity == Warning }

// An entryID is a baseline's path, and an index into its entries.
type entryID struct {
	baseline string
	index    int
}

// matchBaselines tells which of the diagnostics are recorded, and by which entries.
func (s *Snapshot) matchBaselines(found []Diagnostic) (isRecorded []bool, used map[entryID]bool) {
	isRecorded, used = make([]bool, len(found)), map[entryID]bool{}
	candidates := map[string][]int{}
	for _, grave := range []bool{true, false} { // a note must not take the entry of a warning like it
		for i, d := range found {
			if isErrorOrWarning(d) != grave {
				continue
			}
			if path := s.baselineFor(filepath.Dir(d.Location.File.Path)); path != "" && isRecordable(d) {
				candidates[path] = append(candidates[path], i)
			}
		}
	}
	for path, indexes := range candidates {
		recorded := s.readBaseline(path)
		entries := make([]baseline.Entry, len(indexes))
		for i, index := range indexes {
			entries[i] = baseline.EntryOf(found[index], recorded.Dir)
		}
		for i, match := range recorded.Match(entries) {
			if match >= 0 {
				isRecorded[indexes[i]], used[entryID{path, match}] = true, true
			}
		}
	}
	return isRecorded, used
}

// searchedBy gives a test of whether this run would have met a recorded finding, if it were still there.
func (s *Snapshot) searchedBy(scope *lintScope, found []Diagnostic) func(dir string, entry baseline.Entry) bool {
	type part struct{ path, document string } // with no document, the whole file
	unchecked := map[part]bool{}
	isSkipped := func(doc *source.Document) bool { return isOurs(doc) && !isChecked(doc) }
	for path := range scope.files { // the settings may have silenced the diagnostic that says so
		file, err := s.File(path)
		unchecked[part{path: path}] = err != nil || s.Concerns(path) && slices.ContainsFunc(file.Documents(), isSkipped)
	}
	faultySettings := map[string]bool{} // Their manifests may not have been admitted.
	for _, d := range found {
		if d.Code == diag.InvalidSettings || d.Code == diag.NotChecked {
			faultySettings[d.Location.File.Path] = true
		}
		if !meansUnchecked(d) {
			continue
		}
		at := part{path: d.Location.File.Path}
		if doc, _ := source.Enclosing(d.Location); isChecked(doc) {
			at.document = baseline.DocumentName(doc)
		}
		unchecked[at] = true
	}
	return func(dir string, entry baseline.Entry) bool {
		path := filepath.Join(dir, filepath.FromSlash(entry.File))
		switch {
		case !s.workspace.Exists(path):
			return scope.covers(path)
		case unchecked[part{path, ""}] || unchecked[part{path, entry.Document}] || scope.NoTests && diag.NeedsTests(Code(entry.Code)):
			return false
		case diag.NeedsProbes(Code(entry.Code)) && s.lacksProbes(scope, path):
			return false
		case Code(entry.Code) == diag.ManifestRefused && faultySettings[s.workspace.Config(path).Path]:
			return false
		}
		return scope.files[path] || scope.covers(path) && (!s.mayConcern(path) || s.workspace.Excluded(path))
	}
}

// baselineDiagnostics reports the baselines that are broken, and the entries whose finding is gone.
func (s *Snapshot) baselineDiagnostics(scope *lintScope, found []Diagnostic, isRecorded []bool, used map[entryID]bool) []Diagnostic {
	paths := s.baselinesOf(scope)
	if len(paths) == 0 {
		return nil
	}
	failing := map[string]bool{} // a new error can hide a recorded finding
	for i, d := range found {
		if d.Severity == Error && !isRecorded[i] && !diag.NeedsTests(d.Code) {
			failing[d.Location.File.Path] = true
		}
	}
	var own []Diagnostic
	searched := s.searchedBy(scope, found)
	for _, path := range paths {
		recorded := s.readBaseline(path)
		own = append(own, recorded.Problems...)
		for i, entry := range recorded.Entries {
			file := filepath.Join(recorded.Dir, filepath.FromSlash(entry.File))
			isOff := s.level(Code(entry.Code), file) == workspace.Off
			if !used[entryID{path, i}] && searched(recorded.Dir, entry) && !failing[file] && !isOff {
				own = append(own, diag.New(diag.UnusedIgnore, recorded.Places[i],
					"%s no longer has this `%s`: remove the entry, or run `preadmit lint --write-baseline`", entry.File, entry.Code))
			}
		}
	}
	return s.settle(own)
}

// recordFindings gives the baselines with today's errors and warnings. An entry that this run cannot judge stays.
func (s *Snapshot) recordFindings(scope *lintScope, found []Diagnostic) ([]BaselineUpdate, error) {
	for _, path := range slices.Sorted(maps.Keys(scope.paths)) {
		if s.baselineFor(path) == "" {
			s = s.WithOverlay(filepath.Join(s.rootFolder(path), BaselineName), "")
		}
	}
	entries := map[string][]baseline.Entry{}
	for _, d := range found {
		if path := s.baselineFor(filepath.Dir(d.Location.File.Path)); isErrorOrWarning(d) && isRecordable(d) {
			entries[path] = append(entries[path], baseline.EntryOf(d, filepath.Dir(path)))
		}
	}
	var updates []BaselineUpdate
	searched := s.searchedBy(scope, found)
	for _, path := range s.baselinesOf(scope) {
		old := s.readBaseline(path)
		if len(old.Problems) > 0 && !scope.covers(old.Dir) {
			return nil, fmt.Errorf("%s: %s", old.Problems[0].Location, old.Problems[0].Message)
		}
		all := entries[path]
		stillFound := map[int]bool{}
		for _, match := range old.Match(all) {
			stillFound[match] = true
		}
		for i, entry := range old.Entries {
			if !stillFound[i] && !searched(old.Dir, entry) {
				all = append(all, entry)
			}
		}
		updates = append(updates, BaselineUpdate{Path: path, Text: baseline.Format(all), Findings: len(all)})
	}
	return updates, nil
}
