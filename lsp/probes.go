package lsp

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis"
)

// probeSaved is the job that probes each policy file, as it is saved, whose last run no longer holds.
// Unsaved edits start no run: what the last one found stays, and moves with the text.
func (s *server) probeSaved(ctx context.Context) error {
	st := s.current()
	saved, runs := st.asSaved(), map[string]*analysis.ProbeRun{}
	probeEach := func(paths []string) {
		for _, path := range paths {
			if _, done := runs[path]; done || ctx.Err() != nil {
				continue
			}
			run, err := saved.Probe(ctx, path, st.probes[path])
			if err != nil && ctx.Err() == nil && !errors.Is(err, fs.ErrNotExist) {
				s.log("%s was not probed: %v", path, err)
			}
			if ctx.Err() == nil {
				runs[path] = run
			}
		}
	}
	// Open files come before the search for others, so that a save is answered at once.
	probeEach(st.openPaths())
	s.keepProbes(runs)
	files, err := saved.Files(ctx)
	probeEach(slices.Concat(files, slices.Collect(maps.Keys(st.probes))))
	s.keepProbes(runs)
	return errors.Join(err, ctx.Err())
}

// keepProbes records runs by their paths. One that is nil takes the last away.
func (s *server) keepProbes(runs map[string]*analysis.ProbeRun) {
	last := s.current().probes // Only this job changes it.
	next := map[string]*analysis.ProbeRun{}
	maps.Copy(next, last)
	maps.Copy(next, runs)
	maps.DeleteFunc(next, func(_ string, run *analysis.ProbeRun) bool { return run == nil })
	if !maps.Equal(next, last) {
		s.update(func(st *state) { st.probes = next })
		s.workspaceJob.again(0)
	}
}
