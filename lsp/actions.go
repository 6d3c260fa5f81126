package lsp

import (
	"context"
	"slices"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// actionRanges are the places of a file that a request for code actions is about.
type actionRanges []analysis.Span

func (v actionRanges) touches(span analysis.Span) bool {
	return slices.ContainsFunc(v, func(near analysis.Span) bool { return near.Start <= span.End && span.Start <= near.End })
}

// actionRangesOf is a span's whole lines, and the name of each test case there, so that the cursor need not be on the very word.
func actionRangesOf(file *analysis.File, span analysis.Span, listing *analysis.TestRun) actionRanges {
	near := actionRanges{{Start: file.LineAround(span.Start).Start, End: file.LineAround(span.End).End}}
	for _, c := range value(listing).Cases {
		if near[:1].touches(c.Location.Span) {
			near = append(near, c.Label.Span)
		}
	}
	return near
}

// codeActions offers the fixes of the diagnostics nearby, and the commands of the lenses there.
func (s *server) codeActions(ctx context.Context, st *state, params *protocol.CodeActionParams) (actions []protocol.CodeAction, err error) {
	file := st.fileOrManifest(params.TextDocument.URI)
	if file == nil {
		return nil, nil
	}
	listings, err := s.testListings(ctx, st)
	if err != nil {
		return nil, err
	}
	c := s.converter(st)
	near := actionRangesOf(file, c.span(file, params.Range), listings[file.Path])
	if wanted(protocol.CodeActionKindQuickFix, params.Context.Only) {
		if actions, err = c.quickFixes(ctx, file.Path, near); err != nil {
			return nil, err
		}
	}
	if !wanted(protocol.CodeActionKindSource, params.Context.Only) {
		return actions, nil
	}
	lenses, err := st.lenses(ctx, file.Path, listings)
	for _, l := range lenses {
		if near.touches(l.at.Span) {
			actions = append(actions,
				protocol.CodeAction{Title: l.action, Kind: new(protocol.CodeActionKindSource), Command: l.toCommand(l.action)})
		}
	}
	return actions, err
}

func wanted(kind protocol.CodeActionKind, only []protocol.CodeActionKind) bool {
	return len(only) == 0 || slices.ContainsFunc(only, func(prefix protocol.CodeActionKind) bool {
		return strings.HasPrefix(string(kind)+".", string(prefix)+".")
	})
}

const addExampleTitle = "Add as a test case"

func (c *converter) quickFixes(ctx context.Context, path string, near actionRanges) (actions []protocol.CodeAction, err error) {
	found, _, err := c.findings(ctx, path)
	for _, d := range found {
		if !near.touches(d.Location.Span) {
			continue
		}
		for _, fix := range d.Fixes {
			actions = append(actions, protocol.CodeAction{
				Title: fix.Title, Kind: new(protocol.CodeActionKindQuickFix), IsPreferred: new(fix.Safe),
				Diagnostics: []protocol.Diagnostic{c.diagnostic(d)}, Edit: c.editFiles(d.ChangesOf(fix)),
			})
		}
		if analysis.CanShow(d) {
			// The search starts only once this is chosen.
			add := lens{
				command: commandAddExample, argument: selection{URI: c.uriOf(path), Code: string(d.Code), Range: c.rangeOf(d.Location)},
			}
			actions = append(actions, protocol.CodeAction{
				Title: addExampleTitle, Kind: new(protocol.CodeActionKindQuickFix),
				Diagnostics: []protocol.Diagnostic{c.diagnostic(d)}, Command: add.toCommand(addExampleTitle),
			})
		}
	}
	return actions, err
}
