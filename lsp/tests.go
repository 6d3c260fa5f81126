package lsp

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/newfile"
)

// testBatch is how many test files run before their results are kept, so that a save loses little work by interrupting.
const testBatch = 16

// testFiles lists those of the folders, and those of each open file outside them.
func (st *state) testFiles(ctx context.Context) ([]string, error) {
	paths, err := st.snapshot.TestFiles(ctx)
	for _, path := range st.openPaths() {
		inside := slices.ContainsFunc(st.folders, func(folder string) bool { return newfile.Within(folder, path) })
		if err == nil && !inside && st.snapshot.Concerns(path) {
			var more []string
			more, err = st.snapshot.TestsFor(ctx, path)
			paths = append(paths, more...)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// testListings gives a run of no case for each test file. Such a run tells what
// the file holds and reads, and whether that is still so.
func (s *server) testListings(ctx context.Context, st *state) (testRuns, error) {
	paths, err := st.testFiles(ctx)
	if err != nil {
		return nil, err
	}
	known, listings := value(s.listings.Load()), testRuns{}
	for _, path := range paths {
		if listing := known[path]; listing != nil && !listing.Outdated(st.snapshot) {
			listings[path] = listing
			continue
		}
		runs, err := st.snapshot.RunTests(ctx, []string{path}, analysis.TestOptions{Match: func(string, string) bool { return false }})
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if len(runs) == 1 {
			listings[path] = runs[0]
		}
	}
	s.listings.Store(&listings)
	return listings, nil
}

// selects reports whether a test file is in a selection.
func (st *state) selects(sel selection, listing *analysis.TestRun) bool {
	path := pathOf(sel.URI)
	switch {
	case sel.URI == "", sel.Cases == nil && st.snapshot.MayBeMeantFor(listing, path):
		return true
	case sel.Policy == "":
		return newfile.Within(path, listing.Path) || sel.Cases == nil && listing.Uses(path)
	}
	namesFile := false
	for _, policy := range listing.Policies {
		if policy.Path == path && policy.Name == sel.Policy {
			return true
		}
		namesFile = namesFile || policy.Path == path
	}
	// A rendered policy is not listed, nor is one that only sets the scene.
	return !namesFile && listing.Uses(path)
}

func (s *server) listTests(ctx context.Context, st *state, params *selection) (*testsResult, error) {
	listings, err := s.testListings(ctx, st)
	return s.converter(st).tests(listings.sorted(func(listing *analysis.TestRun) bool {
		return params.URI == "" || newfile.Within(pathOf(params.URI), listing.Path)
	})), err
}

func (s *server) runTests(ctx context.Context, _ *state, params *runTestsParams) (*testsResult, error) {
	st, runs, err := s.runSelected(ctx, params)
	if err != nil {
		return nil, err
	}
	c := s.converter(st)
	result := c.tests(runs)
	if params.Coverage {
		policies, err := st.snapshot.Coverage(ctx, runs)
		if err != nil {
			return nil, err
		}
		result.Coverage = c.fileCoverage(policies)
	}
	return result, nil
}

// runSelected runs tests that the user asked for, on the newest text of every file.
func (s *server) runSelected(ctx context.Context, params *runTestsParams) (st *state, runs []*analysis.TestRun, err error) {
	st = s.refresh()
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return nil, nil, err
	}
	if params.Tests == nil {
		params.Tests = []selection{{}}
	}
	chosen := map[string][]selection{}
	for path, listing := range listings {
		for _, sel := range params.Tests {
			if st.selects(sel, listing) {
				chosen[path] = append(chosen[path], sel)
			}
		}
	}
	match := func(path, name string) bool {
		return slices.ContainsFunc(chosen[path], func(sel selection) bool { return sel.Cases == nil || slices.Contains(sel.Cases, name) })
	}
	err = s.withProgress(ctx, params.WorkDoneToken, "Running tests", func(ctx context.Context, p *progress) error {
		runs, err = st.snapshot.RunTests(ctx, slices.Sorted(maps.Keys(chosen)), analysis.TestOptions{
			Match: match, Coverage: true, OmitObjects: true, Earlier: st.runs,
			Progress: func(now analysis.TestProgress) { p.set(now.FilesDone, now.Files) },
		})
		return err
	})
	s.keepRuns(runs)
	return st, runs, err
}

// runAffectedTests is the job that runs each test file whose last run a save or a change on disk has outdated.
func (s *server) runAffectedTests(ctx context.Context) error {
	st := s.current()
	saved := st.asSaved()
	// Unsaved edits alone start no run: half-typed text would fail every case.
	outdated := st.runs.sorted(func(run *analysis.TestRun) bool { return run.Outdated(st.snapshot) && run.Outdated(saved) })
	var due []string
	for _, run := range outdated {
		if _, err := st.snapshot.File(run.Path); err == nil {
			due = append(due, run.Path)
		}
	}
	// These come before the search for new test files, so that a save is answered at once.
	if err := s.runUnasked(ctx, st, due); err != nil {
		return err
	}
	paths, err := st.testFiles(ctx)
	if err != nil {
		return err
	}
	s.dropRunsOutside(st, paths)
	return s.runUnasked(ctx, st, slices.DeleteFunc(paths, func(path string) bool {
		run := st.runs[path]
		return run != nil && len(run.Results) == len(run.Cases) || slices.Contains(due, path)
	}))
}

func (s *server) runUnasked(ctx context.Context, st *state, paths []string) error {
	if !st.settings.TestOnSave || len(paths) == 0 {
		return nil
	}
	var all []*analysis.TestRun
	defer func() { s.announceRuns(st, all) }()
	return s.withProgress(ctx, nil, "Running tests", func(ctx context.Context, p *progress) error {
		for batch := range slices.Chunk(paths, testBatch) {
			p.set(len(all), len(paths))
			runs, err := st.snapshot.RunTests(ctx, batch, analysis.TestOptions{Coverage: true, OmitObjects: true, Earlier: st.runs})
			if err != nil {
				return err
			}
			s.keepRuns(runs)
			all = append(all, runs...)
		}
		return nil
	})
}

// keepRuns records results, unless a run of newer text ended first.
func (s *server) keepRuns(runs []*analysis.TestRun) {
	if len(runs) == 0 {
		return
	}
	s.update(func(st *state) {
		for _, run := range runs {
			if last := st.runs[run.Path]; last == nil || !run.Outdated(st.snapshot) || last.Outdated(st.snapshot) {
				st.runs[run.Path] = last.Merge(run)
			}
		}
	})
	s.workspaceJob.restart(0)
}

// dropRunsOutside forgets the runs of what was no longer a test file of the workspace in a state.
func (s *server) dropRunsOutside(st *state, paths []string) {
	gone := st.runs.sorted(func(run *analysis.TestRun) bool { return !slices.Contains(paths, run.Path) })
	if len(gone) == 0 {
		return
	}
	s.update(func(st *state) {
		maps.DeleteFunc(st.runs, func(_ string, run *analysis.TestRun) bool { return slices.Contains(gone, run) })
	})
	s.workspaceJob.restart(0)
}
