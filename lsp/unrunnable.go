package lsp

import (
	"context"
	"fmt"
	"path/filepath"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

const cannotRun = "a test file cannot run"

// whyUnrunnable gives the first thing that keeps a test file from running, with its place.
func (st *state) whyUnrunnable(run *analysis.TestRun) (why string, at analysis.Location) {
	name := st.shortened(run.Path)
	if len(run.Problems) == 0 {
		return name + " has no cases", run.Label
	}
	first := run.Problems[0]
	return fmt.Sprintf("%s:%d: %s", name, report.Line(first.Location), report.Safe(firstLine(first.Message))), first.Location
}

// untestedLens is for a policy that no test file names. A first test is offered only if there is room for it.
func (st *state) untestedLens(path string, listings testRuns) (title, action, command string) {
	switch taken := st.snapshot.FileInPlaceOfTest(path); {
	case taken == "":
		return "Write a first test", "Write a first test", commandWriteTests
	case listings[taken] != nil && len(listings[taken].Problems) == 0:
		return oneLine(filepath.Base(taken)) + " tests something else", "Open the test file", commandShowTestFile
	}
	return "✗ " + cannotRun, "Open the test file", commandShowTestFile
}

// showTestFile opens the file that stands in the place of a policy's test, and says why it does not count as one.
func (s *server) showTestFile(ctx context.Context, _ *state, argument selection) (any, error) {
	st, policy := s.refresh(), pathOf(argument.URI)
	taken := st.snapshot.FileInPlaceOfTest(policy)
	if taken == "" {
		return nil, fmt.Errorf("%s has no test file", policy)
	}
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return nil, err
	}
	why := st.shortened(taken) + " holds no test, or is excluded or ignored: complete it, or remove it to have a first test written"
	if listing := listings[taken]; listing != nil && len(listing.Problems) > 0 {
		why, _ = st.whyUnrunnable(listing)
	} else if listing != nil {
		why = fmt.Sprintf("%s does not name %s: add it to `policies`, or rename the test file", st.shortened(taken), filepath.Base(policy))
	}
	s.show(protocol.MessageTypeWarning, "preadmit: %s", why)
	s.reveal(protocol.Location{URI: st.uriOf(taken)})
	return nil, nil
}
