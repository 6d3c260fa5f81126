package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// diagnoseBaselines publishes what is wrong with the baselines, which is known only once every other file is checked.
func (s *server) diagnoseBaselines(ctx context.Context, st *state, done map[string]bool) error {
	found, err := st.snapshot.CheckBaselines(ctx, slices.Collect(maps.Values(st.probes))...)
	for path, own := range byPath(found) {
		s.publish(st, path, own)
		done[path] = true
	}
	return err
}

// baselineLenses says, at the top of a file, how many of its findings are left out.
func (st *state) baselineLenses(ctx context.Context, path string) ([]lens, error) {
	_, recorded, err := st.findings(ctx, path)
	if len(recorded) == 0 {
		return nil, err
	}
	count := report.Count(len(recorded), "finding")
	return []lens{{
		at: analysis.Location{File: recorded[0].Location.File}, title: count + " in the baseline",
		action: "Show " + count + " in the baseline", command: commandShowBaseline, argument: selection{URI: st.uriOf(path)},
	}}, err
}

func (s *server) showBaseline(ctx context.Context, st *state, argument selection) (any, error) {
	const mostShown = 10
	_, recorded, err := st.findings(ctx, pathOf(argument.URI))
	if err != nil {
		return nil, err
	}
	var list strings.Builder
	for _, d := range recorded[:min(len(recorded), mostShown)] {
		fmt.Fprintf(&list, "\nline %d: %s [%s]", report.Line(d.Location), d.Message, d.Code)
	}
	s.show(protocol.MessageTypeInfo, "preadmit: the baseline leaves out %s here; `preadmit lint --no-baseline` shows all%s",
		report.Count(len(recorded), "finding"), list.String())
	return nil, nil
}

// findings lists the diagnostics of a file: those to show, and those that a baseline leaves out.
func (st *state) findings(ctx context.Context, path string) (shown, recorded []analysis.Diagnostic, err error) {
	found, err := st.check(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	failures, err := st.testDiagnostics(ctx, func(run *analysis.TestRun) bool { return run.Path == path })
	shown, recorded = st.snapshot.ApplyBaseline(slices.Concat(found, failures[path]))
	return shown, recorded, err
}
