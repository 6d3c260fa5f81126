package lsp

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/report"
)

// A command is what a lens does when it is clicked.
type command func(s *server, ctx context.Context, st *state, argument selection) (any, error)

var commands = map[string]command{
	commandRunTests:     (*server).runAndTell,
	commandShowValues:   (*server).showValues,
	commandHideValues:   (*server).hideValues,
	commandShowCoverage: (*server).showCoverage,
	commandWriteTests:   (*server).writeTests,
	commandShowTestFile: (*server).showTestFile,
	commandAddTests:     (*server).addTests,
	commandAddExample:   (*server).addExample,
	commandApplyFix:     (*server).applyFix,
	commandShowBaseline: (*server).showBaseline,
	commandShowDiff:     (*server).showDiff,
	commandShowCost:     (*server).showCost,
	commandShowVerdict:  (*server).showVerdict,
}

func commandNames() []string { return slices.Sorted(maps.Keys(commands)) }

func (s *server) executeCommand(ctx context.Context, st *state, params *protocol.ExecuteCommandParams) (any, error) {
	run := commands[params.Command]
	if run == nil {
		return nil, jsonrpc2.Errorf(jsonrpc2.InvalidParams, "no command %q", params.Command)
	}
	var first []byte
	if len(params.Arguments) > 0 {
		first = params.Arguments[0]
	}
	argument, err := decode[selection](first)
	if err != nil {
		return nil, err
	}
	result, err := run(s, ctx, st, *argument)
	return result, s.inPlainWords(st, err)
}

func (s *server) runAndTell(ctx context.Context, _ *state, argument selection) (any, error) {
	st, runs, err := s.runSelected(ctx, &runTestsParams{Tests: []selection{argument}})
	if err != nil {
		return nil, err
	}
	s.announceRuns(st, runs)
	var t tally
	for _, run := range runs {
		t.add(run, run)
	}
	switch {
	case t.broken != nil:
		why, at := st.whyUnrunnable(t.broken)
		if why = cannotRun + ": " + why; t.passed+t.failed > 0 {
			why = fmt.Sprintf("%d passed, %d failed, and %s", t.passed, t.failed, why)
		}
		s.show(protocol.MessageTypeWarning, "preadmit: %s", why)
		s.reveal(s.converter(st).location(at))
	case t.failed > 0:
		s.show(protocol.MessageTypeWarning, "preadmit: %d passed, %d failed", t.passed, t.failed)
	case t.passed > 0:
		s.show(protocol.MessageTypeInfo, "preadmit: %d passed", t.passed)
	default:
		s.show(protocol.MessageTypeWarning, "preadmit: no tests found")
	}
	return nil, nil
}

func (st *state) selectedPolicy(ctx context.Context, argument selection) (analysis.Policy, error) {
	policies, err := st.snapshot.Policies(ctx, pathOf(argument.URI))
	if err != nil {
		return analysis.Policy{}, err
	}
	for _, policy := range policies {
		if len(policy.Costs) > 0 && (policy.Name == argument.Policy || argument.Policy == "") {
			return policy, nil
		}
	}
	return analysis.Policy{}, fmt.Errorf("%s has no policy %q with expressions", pathOf(argument.URI), argument.Policy)
}

func (s *server) showCost(ctx context.Context, st *state, argument selection) (any, error) {
	policy, err := st.selectedPolicy(ctx, argument)
	if err != nil {
		return nil, err
	}
	cost := costliest(policy)
	s.show(protocol.MessageTypeInfo, "preadmit: the costliest expression is on line %d, estimated at %d against a limit of %d",
		report.Line(cost.Location), cost.Estimate, cost.Limit)
	s.reveal(s.converter(st).location(cost.Location))
	return nil, nil
}

// reveal puts the cursor at a place, where the client can do that.
func (s *server) reveal(at protocol.Location) {
	if s.client.showDocument {
		cursor := &protocol.Range{Start: at.Range.Start, End: at.Range.Start}
		s.tell(protocol.MethodWindowShowDocument, &protocol.ShowDocumentParams{URI: at.URI, TakeFocus: new(true), Selection: cursor})
	}
}
