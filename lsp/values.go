package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"

	"github.com/preadmit/preadmit/analysis"
)

// shownCase names the case whose values stand beside the expressions. They are those of its latest run.
type shownCase struct{ path, name string }

func (st *state) shownValues(ctx context.Context) ([]analysis.Value, error) {
	result := resultsByName(st.runs[st.shown.path])[st.shown.name]
	if result == nil {
		return nil, nil
	}
	return st.snapshot.Values(ctx, *result)
}

func (st *state) showsValuesIn(path string) bool {
	run := st.runs[st.shown.path]
	return run != nil && run.Uses(path)
}

func (st *state) valueHints(ctx context.Context, path string) (hints []valueHint, err error) {
	if !st.showsValuesIn(path) {
		return nil, nil
	}
	values, err := st.shownValues(ctx)
	byLine := map[int][]analysis.Value{}
	for _, v := range values {
		if file := v.Location.File; file.Path == path {
			line := file.Position(v.Location.Span.End).Line
			byLine[line] = append(byLine[line], v)
		}
	}
	for _, line := range slices.Sorted(maps.Keys(byLine)) {
		hints = append(hints, fitLine(byLine[line], st.settings.InlayHints.MaximumLength)...)
	}
	return hints, err
}

// showValues runs a case, opens the rule that decided it, and returns the files that have values.
func (s *server) showValues(ctx context.Context, _ *state, argument selection) (any, error) {
	if len(argument.Cases) != 1 {
		return nil, jsonrpc2.NewError(jsonrpc2.InvalidParams, "name one case")
	}
	shown := shownCase{pathOf(argument.URI), argument.Cases[0]}
	st, runs, err := s.runSelected(ctx, &runTestsParams{Tests: []selection{argument}})
	if err != nil {
		return nil, err
	}
	s.announceRuns(st, runs)
	st = s.setShownCase(shown)
	result := resultsByName(st.runs[shown.path])[shown.name]
	if result == nil {
		return nil, fmt.Errorf("%s has no case %q", shown.path, shown.name)
	}
	values, err := st.shownValues(ctx)
	if err != nil {
		return nil, err
	}
	if len(values) == 0 {
		s.setShownCase(shownCase{})
		s.show(protocol.MessageTypeInfo, "preadmit: there are no values to show, as no expression in a file ran (%s)", caseTitle(result))
		return []uri.URI{}, nil
	}

	var files []uri.URI
	for _, v := range values {
		files = append(files, st.uriOf(v.Location.File.Path))
	}
	slices.Sort(files)
	c, first := s.converter(st), values[0].Location
	if why := result.Why; len(why) > 0 && why[0].Location != result.Label && c.canOpen(why[0].Location) {
		first = why[0].Location
	}
	s.reveal(c.location(first))
	return slices.Compact(files), nil
}

func (s *server) hideValues(context.Context, *state, selection) (any, error) {
	s.setShownCase(shownCase{})
	return nil, nil
}

func (s *server) setShownCase(shown shownCase) *state {
	defer s.workspaceJob.restart(0)
	return s.update(func(st *state) { st.shown = shown })
}
