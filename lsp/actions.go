package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// codeActions offers the fixes of the diagnostics in a range, and the commands of the lenses there.
func (s *server) codeActions(ctx context.Context, st *state, params *protocol.CodeActionParams) (actions []protocol.CodeAction, err error) {
	file := st.file(params.TextDocument.URI)
	if file == nil {
		return nil, nil
	}
	c := s.converter(st)
	span := c.span(file, params.Range)
	// Whole lines, so that the cursor need not be on the very word.
	span = analysis.Span{Start: file.LineAround(span.Start).Start, End: file.LineAround(span.End).End}
	for _, source := range []struct {
		kind protocol.CodeActionKind
		find func(context.Context, *converter, *analysis.File, analysis.Span) ([]protocol.CodeAction, error)
	}{
		{protocol.CodeActionKindQuickFix, quickFixes},
		{protocol.CodeActionKindSource, s.lensActions},
	} {
		if !wanted(source.kind, params.Context.Only) {
			continue
		}
		found, err := source.find(ctx, c, file, span)
		if err != nil {
			return nil, err
		}
		for _, action := range found {
			action.Kind = &source.kind
			actions = append(actions, action)
		}
	}
	return actions, nil
}

func wanted(kind protocol.CodeActionKind, only []protocol.CodeActionKind) bool {
	return len(only) == 0 || slices.ContainsFunc(only, func(prefix protocol.CodeActionKind) bool {
		return strings.HasPrefix(string(kind)+".", string(prefix)+".")
	})
}

func touches(a, b analysis.Span) bool { return a.Start <= b.End && b.Start <= a.End }

func quickFixes(ctx context.Context, c *converter, file *analysis.File, span analysis.Span) (actions []protocol.CodeAction, err error) {
	found, err := c.snapshot.Check(ctx, file.Path)
	if err != nil {
		return nil, err
	}
	failures, err := c.testDiagnostics(ctx, func(run *analysis.TestRun) bool { return run.Path == file.Path })
	for _, d := range slices.Concat(found, failures[file.Path]) {
		if !touches(d.Location.Span, span) {
			continue
		}
		for _, fix := range d.Fixes {
			actions = append(actions, protocol.CodeAction{
				Title: fix.Title, Diagnostics: []protocol.Diagnostic{c.diagnostic(d)},
				IsPreferred: new(fix.Safe), Edit: c.edit(d.Location.File, fix.Edits),
			})
		}
	}
	return actions, err
}

func (s *server) lensActions(ctx context.Context, c *converter, file *analysis.File, span analysis.Span) (actions []protocol.CodeAction, err error) {
	lenses, err := s.lenses(ctx, c.state, file.Path)
	for _, l := range lenses {
		if touches(l.at.Span, span) {
			actions = append(actions, protocol.CodeAction{Title: l.action, Command: l.toCommand(l.action)})
		}
	}
	return actions, err
}
