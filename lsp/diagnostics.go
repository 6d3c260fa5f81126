package lsp

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/preadmit/preadmit/analysis"
)

// indexPatience is how long an edited file waits for the workspace's index. A
// small workspace makes it in time, and so its first diagnostics are complete.
const indexPatience = 40 * time.Millisecond

// diagnoseEdited is the job that answers each keystroke.
func (s *server) diagnoseEdited(ctx context.Context) error {
	paths := s.published.awaitedPaths()
	st := s.current()
	for _, path := range paths {
		if !st.snapshot.Indexed(path) && !s.awaitIndex(ctx, st, path) {
			if err := s.diagnoseAlone(ctx, st, path); err != nil {
				return err
			}
			continue
		}
		failures, err := st.testDiagnostics(ctx, func(run *analysis.TestRun) bool { return run.Uses(path) })
		if err != nil {
			return err
		}
		s.diagnose(ctx, st, path, failures[path])
	}
	return ctx.Err()
}

// awaitIndex starts to read the workspace, and reports whether that ended soon enough.
func (s *server) awaitIndex(ctx context.Context, st *state, path string) bool {
	checked := make(chan struct{})
	go func() {
		defer close(checked)
		// The result is cached for diagnose, which also reports any failure.
		_ = s.guard(path, func() error {
			_, err := st.snapshot.Check(ctx, path)
			return err
		})
	}()
	select {
	case <-checked:
		return true
	case <-time.After(indexPatience):
		if !st.snapshot.Indexed(path) {
			return false
		}
		<-checked
		return true
	}
}

// diagnoseAlone sends what needs no other file. The workspace job sends the rest.
func (s *server) diagnoseAlone(ctx context.Context, st *state, path string) error {
	found, err := st.snapshot.CheckAlone(ctx, path)
	if err == nil {
		partial := *st
		partial.serial-- // so that it never replaces this state's whole answer
		s.publish(&partial, path, found)
	}
	return err
}

// diagnose checks one file and publishes the result with its tests' failures. A file that fails loses its diagnostics.
func (s *server) diagnose(ctx context.Context, st *state, path string, failures []analysis.Diagnostic) {
	var found []analysis.Diagnostic
	err := s.guard(path, func() (err error) {
		if found, err = st.check(ctx, path); err == nil {
			s.publish(st, path, slices.Concat(found, failures))
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		if !errors.Is(err, fs.ErrNotExist) {
			s.log("%s was not checked: %v", path, err)
		}
		s.publish(st, path, nil)
	}
}

// check adds what the last probe found, and leaves the findings of a generated CRD to its Go markers.
func (st *state) check(ctx context.Context, path string) ([]analysis.Diagnostic, error) {
	found, err := st.snapshot.Check(ctx, path)
	if err != nil {
		return nil, err
	}
	probed, err := st.snapshot.ProbeDiagnostics(ctx, st.probes[path])
	if err != nil {
		return nil, err
	}
	return st.snapshot.WithoutGenerated(ctx, slices.Concat(found, probed))
}

// testDiagnostics gives the diagnostics of some of the last runs, by path.
func (st *state) testDiagnostics(ctx context.Context, keep func(*analysis.TestRun) bool) (map[string][]analysis.Diagnostic, error) {
	found, err := st.snapshot.TestDiagnostics(ctx, st.runs.sorted(keep))
	return byPath(found), err
}

func byPath(found []analysis.Diagnostic) map[string][]analysis.Diagnostic {
	grouped := map[string][]analysis.Diagnostic{}
	for _, d := range found {
		grouped[d.Location.File.Path] = append(grouped[d.Location.File.Path], d)
	}
	return grouped
}

// diagnoseWorkspace is the job that brings every file up to date, starting with those that the user is likely to see.
func (s *server) diagnoseWorkspace(ctx context.Context) error {
	s.noticeReloads()
	st := s.current()
	failures, err := st.testDiagnostics(ctx, everyRun)
	if err != nil {
		return err
	}
	done := map[string]bool{}
	err = s.withProgress(ctx, nil, "Checking policies", func(ctx context.Context, p *progress) error {
		diagnoseEach := func(paths []string, total int) {
			for _, path := range paths {
				if !done[path] && filepath.Base(path) != analysis.BaselineName && ctx.Err() == nil {
					s.diagnose(ctx, st, path, failures[path])
					done[path] = true
					p.set(min(len(done), total), total)
				}
			}
		}
		diagnoseEach(slices.Concat(st.openPaths(), slices.Sorted(maps.Keys(failures))), 0)
		if err := s.refreshViews(ctx, st); err != nil {
			return err
		}
		files, err := st.snapshot.Files(ctx)
		diagnoseEach(files, len(files))
		return errors.Join(err, s.diagnoseBaselines(ctx, st, done), ctx.Err())
	})
	if err != nil {
		return err
	}
	for _, path := range s.published.sentPaths() {
		if !done[path] {
			s.publish(st, path, nil)
		}
	}
	return s.announceAnalysis(ctx, st)
}
