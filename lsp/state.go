package lsp

import (
	"maps"
	"slices"
	"time"

	"go.lsp.dev/uri"

	"github.com/preadmit/preadmit/analysis"
)

// settleDelay is how long after an edit the rest of the workspace is checked.
const settleDelay = 200 * time.Millisecond

// state is all that a request reads. It never changes: update makes the next one.
type state struct {
	// serial grows with each state, so that late work can tell that it is late.
	serial   uint64
	snapshot *analysis.Snapshot
	folders  []string
	settings settings
	buffers  map[string]buffer
	runs     testRuns
	shown    shownCase
	// probes has the last run for each file with a policy, by path.
	probes map[string]*analysis.ProbeRun
	// fromHead has the open files that differ from git's HEAD, by path.
	fromHead map[string]headDiff
}

// A buffer is a file that the client has open.
type buffer struct {
	uri     uri.URI
	version int32
	text    string
	// saved is the text when it was opened or last saved.
	saved string
	disk  diskStatus
}

// testRuns holds a run for each of some test files, by path.
type testRuns map[string]*analysis.TestRun

// sorted returns the runs that keep accepts, in the order of their paths.
func (r testRuns) sorted(keep func(*analysis.TestRun) bool) (runs []*analysis.TestRun) {
	for _, path := range slices.Sorted(maps.Keys(r)) {
		if keep(r[path]) {
			runs = append(runs, r[path])
		}
	}
	return runs
}

func everyRun(*analysis.TestRun) bool { return true }

func (s *server) current() *state { return s.state.Load() }

// update makes the next state. The change may write to its maps.
func (s *server) update(change func(*state)) *state {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	last := s.current()
	next := *last
	next.serial++
	next.buffers, next.runs = maps.Clone(last.buffers), maps.Clone(last.runs)
	change(&next)
	s.state.Store(&next)
	return &next
}

func (st *state) options() analysis.Options {
	return analysis.Options{
		Roots:             st.folders,
		KubernetesVersion: st.settings.KubernetesVersion,
		AllowPrograms:     st.settings.AllowPrograms,
		Confine:           !st.settings.TrustWorkspace,
		Offline:           true,
	}
}

// changeOptions changes the folders or the settings, on which every answer may depend.
func (s *server) changeOptions(change func(*state)) {
	s.update(func(st *state) {
		change(st)
		st.snapshot = st.snapshot.WithOptions(st.options())
	})
	s.workspaceJob.restart(0)
	s.testJob.restart(0)
	s.probeJob.restart(0)
	s.headJob.restart(settleDelay)
}

// asSaved is the workspace without the edits that are not saved.
func (st *state) asSaved() *analysis.Snapshot {
	snapshot := st.snapshot
	for path, open := range st.buffers {
		if !open.isStale() {
			snapshot = snapshot.WithOverlay(path, open.saved)
		}
	}
	return snapshot
}

func (st *state) openPaths() []string { return slices.Sorted(maps.Keys(st.buffers)) }
