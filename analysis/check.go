package analysis

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// checkedFile is all that is kept of checking one file.
type checkedFile struct {
	record      *workspace.Record
	diagnostics []Diagnostic
	policies    []Policy
	// costs are those of the expressions in the file.
	costs []Cost
	// unsettled has the findings of a Go file, or of one that awaits probes, before the settings
	// and the ignore comments have had their say.
	unsettled []Diagnostic
	// awaitsProbes is set if the file has an admission policy.
	awaitsProbes bool
	// work is what the next check of a file that is being edited may take over.
	work *cache.Run
}

// checkCache holds the last result for each path. Snapshots share it, and each
// asks a result's record whether it still holds.
type checkCache = cache.Cache[string, *checkedFile]

func newCheckCache() checkCache { return cache.New[string, *checkedFile](1 << 14) }

// Check gives a file's diagnostics, but for those of Probe and of running its tests. A file
// that is not ours, or is excluded, has none. The result must not be changed.
func (s *Snapshot) Check(ctx context.Context, path string) ([]Diagnostic, error) {
	checked, err := s.checkCached(ctx, path)
	if err != nil {
		return nil, err
	}
	return checked.diagnostics, nil
}

// Indexed reports whether Check can answer without first reading the whole workspace.
func (s *Snapshot) Indexed(path string) bool { return s.workspace.Indexed(path) }

// CheckAlone is Check with no wait for the index. It leaves out what another file could disprove.
func (s *Snapshot) CheckAlone(ctx context.Context, path string) ([]Diagnostic, error) {
	checked, err := s.check(ctx, s.workspace.ViewAlone(path), path)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(checked.diagnostics, func(d Diagnostic) bool { return diag.NeedsIndex(d.Code) }), nil
}

func (s *Snapshot) checkCached(ctx context.Context, path string) (*checkedFile, error) {
	if known, ok := s.checked.Get(path); ok && known.record.Current(s.workspace) {
		return known, nil
	}
	checked, err := s.check(ctx, s.workspace.View(path), path)
	if err == nil {
		s.checked.Add(path, checked)
	}
	return checked, err
}

func (s *Snapshot) check(ctx context.Context, view *workspace.View, path string) (checked *checkedFile, err error) {
	defer reportPanic(path, &err)
	checked = &checkedFile{record: view.Record}
	config := view.Config()
	file, err := view.Read(path)
	if s.workspace.Excluded(path) && path != config.Path || !s.mayConcern(path) && !errors.Is(err, fs.ErrNotExist) {
		return checked, nil
	}
	if unread, ok := errors.AsType[*workspace.ReadError](err); ok {
		checked.diagnostics = s.settle([]Diagnostic{unread.Diagnostic()})
		return checked, nil
	} else if err != nil {
		return nil, err
	}
	if path == config.Path {
		checked.diagnostics, err = s.checkSettings(ctx, view, config)
		return checked, err
	}
	if source.IsForeign(file) {
		return s.checkMarkers(ctx, view, file), ctx.Err()
	}
	if s.workspace.IsMisnamedSettings(path) {
		checked.diagnostics = s.settle([]Diagnostic{misnamedSettings(file)})
		return checked, nil
	}
	settings := hosts.All.SettingsAt(path)
	if settings == nil && !holdsOurs(file) {
		checked.diagnostics, err = s.checkOther(ctx, view, file)
		return checked, err
	}
	refusals, err := s.checkManifests(ctx, view, file)
	if err != nil {
		return nil, err
	}
	docs := file.Documents()
	found := slices.Concat(s.testProblems(view, file), gapsIn(file), nestedIn(file), tooManyNames(view, file), refusals)
	if settings != nil {
		found = append(found, settings.Check(lookup.From(file, view))...)
	}
	checked.work = s.workAfter(path)
	for i, result := range s.checkDocuments(ctx, view, file, checked.work) {
		if found = append(found, result.diagnostics...); result.policy != nil && i < len(docs) {
			checked.policies, checked.costs = append(checked.policies, *result.policy), append(checked.costs, result.policy.Costs...)
		}
	}
	if checked.work.End(); !s.workspace.IsOverlaid(path) {
		checked.work = nil
	}
	if checked.awaitsProbes = slices.ContainsFunc(docs, isPolicy); checked.awaitsProbes {
		checked.unsettled = found
	}
	checked.diagnostics = s.settleFile(file, found)
	return checked, ctx.Err()
}

// workAfter follows the last check of a file, in whichever snapshot that was.
func (s *Snapshot) workAfter(path string) *cache.Run {
	if last, ok := s.checked.Peek(path); ok {
		return cache.After(last.work)
	}
	return cache.After(nil)
}

// reportPanic, when deferred, turns a panic into an error that names the file.
func reportPanic(path string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%s: a bug in preadmit: %v\n%s", path, cause, debug.Stack())
	}
}
