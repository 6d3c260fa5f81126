package lsp

import (
	"context"
	"errors"
	"hash/maphash"
	"io/fs"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// announcements is what the workspace job last told the client. No other goroutine touches it.
type announcements struct {
	serial uint64
	seed   maphash.Seed
	tests  uint64
	// listed has the hash of each listing in that.
	listed map[*analysis.TestRun]uint64
}

// refreshViews has the client ask again for hints and lenses, which another file's edit or a test run may have changed.
func (s *server) refreshViews(ctx context.Context, st *state) error {
	if s.client.refreshHints && s.announced.serial != st.serial {
		s.announced.serial = st.serial
		s.tell(protocol.MethodWorkspaceInlayHintRefresh, nil)
	}
	if !s.client.refreshLenses {
		return nil
	}
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return err
	}
	// Lenses take up a line, so a needless refresh makes the text jump.
	for path := range st.buffers {
		lenses, _ := st.lenses(ctx, path, listings) // a file that fails has none, and diagnose has said why
		if shown, _ := s.shownLenses.LoadOrStore(path, ""); shown != titles(lenses) && ctx.Err() == nil {
			s.tell(protocol.MethodWorkspaceCodeLensRefresh, nil)
			break
		}
	}
	return nil
}

func (s *server) announceAnalysis(ctx context.Context, st *state) error {
	if !s.client.notifications {
		return nil
	}
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return err
	}
	hash, listed := uint64(0), make(map[*analysis.TestRun]uint64, len(listings))
	for path, listing := range listings {
		own, isKnown := s.announced.listed[listing]
		if _, isOpen := st.buffers[path]; isOpen || !isKnown { // The places in an open file are those of its buffer.
			own = maphash.Bytes(s.announced.seed, rawJSON(s.converter(st).tests([]*analysis.TestRun{listing})))
		}
		hash, listed[listing] = hash+own, own
	}
	s.notify(methodDidAnalyze, didAnalyzeParams{TestsChanged: hash != s.announced.tests})
	s.announced.tests, s.announced.listed = hash, listed
	return nil
}

func (s *server) announceRuns(st *state, runs []*analysis.TestRun) {
	if !s.client.notifications {
		return
	}
	// A file that went while it ran would come back into the client's list.
	runs = slices.DeleteFunc(slices.Clone(runs), func(run *analysis.TestRun) bool {
		_, err := s.current().snapshot.File(run.Path)
		return errors.Is(err, fs.ErrNotExist)
	})
	if len(runs) > 0 {
		s.notify(methodDidRunTests, s.converter(st).tests(runs))
	}
}

func (s *server) status(_ context.Context, st *state, params *selection) (*statusResult, error) {
	path := pathOf(params.URI)
	relevant := path != "" && st.snapshot.Concerns(path)
	if path == "" && len(st.folders) > 0 {
		path = st.folders[0]
	}
	return &statusResult{
		Relevant:           relevant,
		KubernetesVersion:  st.snapshot.KubernetesVersion(path),
		KubernetesVersions: analysis.KubernetesVersions(),
	}, nil
}
