package lsp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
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

// codeActions gives bare commands to a client that knows nothing else.
func (s *server) codeActions(ctx context.Context, st *state, params *protocol.CodeActionParams) (any, error) {
	actions, err := s.actionsAt(ctx, st, params)
	if s.client.actionLiterals {
		return actions, err
	}
	var bare []protocol.Command
	for _, action := range actions {
		if action.Command.Command != "" {
			bare = append(bare, action.Command)
		}
	}
	return bare, err
}

// actionsAt offers the fixes of the diagnostics nearby, and the commands of the lenses there.
func (s *server) actionsAt(ctx context.Context, st *state, params *protocol.CodeActionParams) (actions []protocol.CodeAction, err error) {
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
		this := selection{URI: c.uriOf(path), Code: string(d.Code), Range: c.rangeOf(d.Location)}
		if d.Fixes, err = c.fixesOf(ctx, d); err != nil {
			return nil, err
		}
		for _, fix := range d.Fixes {
			actions = append(actions, c.quickFix(d, fix, this))
		}
		if analysis.CanShow(d) {
			add := lens{command: commandAddExample, argument: this} // The search starts only once this is chosen.
			actions = append(actions, protocol.CodeAction{
				Title: addExampleTitle, Kind: new(protocol.CodeActionKindQuickFix),
				Diagnostics: []protocol.Diagnostic{c.diagnostic(d)}, Command: add.toCommand(addExampleTitle),
			})
		}
	}
	return actions, err
}

// fixesOf runs a failing case again if it has been outdated, since its fix is for the text and the result of then.
func (st *state) fixesOf(ctx context.Context, d analysis.Diagnostic) ([]analysis.Fix, error) {
	if run := st.runs[d.Location.File.Path]; run != nil && run.Outdated(st.snapshot) {
		return st.snapshot.CurrentFixes(ctx, d)
	}
	return d.Fixes, nil
}

func (c *converter) quickFix(d analysis.Diagnostic, fix analysis.Fix, this selection) protocol.CodeAction {
	action := protocol.CodeAction{
		Title: fix.Title, Kind: new(protocol.CodeActionKindQuickFix),
		Diagnostics: []protocol.Diagnostic{c.diagnostic(d)}, Edit: c.editFiles(d.ChangesOf(fix)),
	}
	if c.client.preferredActions {
		action.IsPreferred = new(fix.Safe)
	}
	if !c.client.actionLiterals && c.client.appliesEdits {
		this.Fix = fix.Title
		action.Command = lens{command: commandApplyFix, argument: this}.toCommand(fix.Title)
	}
	return action
}

// selectedFinding finds a diagnostic again, by its code and range.
func (c *converter) selectedFinding(ctx context.Context, argument selection) (analysis.Diagnostic, error) {
	found, _, err := c.findings(ctx, pathOf(argument.URI))
	for _, d := range found {
		if string(d.Code) == argument.Code && c.rangeOf(d.Location) == argument.Range {
			return d, err
		}
	}
	return analysis.Diagnostic{}, cmp.Or(err, errors.New("the diagnostic is no longer there"))
}

func (s *server) applyFix(ctx context.Context, st *state, argument selection) (any, error) {
	c := s.converter(st)
	d, err := c.selectedFinding(ctx, argument)
	if err == nil {
		d.Fixes, err = c.fixesOf(ctx, d)
	}
	i := slices.IndexFunc(d.Fixes, func(fix analysis.Fix) bool { return fix.Title == argument.Fix })
	switch {
	case err != nil:
		return nil, err
	case i < 0:
		return nil, fmt.Errorf("the diagnostic has no fix %q", argument.Fix)
	case !s.client.appliesEdits:
		return nil, errors.New("this editor takes no edits from a server: run `preadmit lint --fix`")
	}
	return nil, s.applyEdit(ctx, argument.Fix, filepath.Base(d.Location.File.Path), c.editFiles(d.ChangesOf(d.Fixes[i])))
}

// applyEdit has the editor change a file, which errors call name.
func (s *server) applyEdit(ctx context.Context, label, name string, edit *protocol.WorkspaceEdit) error {
	var answer protocol.ApplyWorkspaceEditResult
	err := s.ask(ctx, protocol.MethodWorkspaceApplyEdit, &protocol.ApplyWorkspaceEditParams{Label: &label, Edit: *edit}, &answer)
	if err == nil && !answer.Applied {
		return fmt.Errorf("the editor did not change %s: %s", name, value(answer.FailureReason))
	}
	return err
}
