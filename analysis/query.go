package analysis

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/query"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// Complete lists what can be written at an offset, best first. The editor filters the list.
func (s *Snapshot) Complete(ctx context.Context, path string, offset int) ([]Completion, error) {
	return ask(ctx, s, path, func(q *query.Query) []Completion { return q.Complete(ctx, cursorIn(q.File, offset)) })
}

// Hover describes what is at an offset, or gives nil.
func (s *Snapshot) Hover(ctx context.Context, path string, offset int) (*Hover, error) {
	return ask(ctx, s, path, func(q *query.Query) *Hover { return q.Hover(ctx, cursorIn(q.File, offset)) })
}

// SignatureHelp describes the call around an offset, or gives nil.
func (s *Snapshot) SignatureHelp(ctx context.Context, path string, offset int) (*SignatureHelp, error) {
	return ask(ctx, s, path, func(q *query.Query) *SignatureHelp { return q.SignatureHelp(ctx, cursorIn(q.File, offset)) })
}

// Definition finds where the name at an offset is defined.
func (s *Snapshot) Definition(ctx context.Context, path string, offset int) ([]Link, error) {
	return ask(ctx, s, path, func(q *query.Query) []Link { return q.Definition(ctx, cursorIn(q.File, offset)) })
}

// References lists the mentions of the name at an offset, with its declaration.
func (s *Snapshot) References(ctx context.Context, path string, offset int) ([]Reference, error) {
	return ask(ctx, s, path, func(q *query.Query) []Reference { return q.References(cursorIn(q.File, offset)) })
}

// PrepareRename gives the name at an offset, or an error for the user that says why it cannot be renamed.
func (s *Snapshot) PrepareRename(ctx context.Context, path string, offset int) (Span, error) {
	refusal := errNothingToRename
	span, err := ask(ctx, s, path, func(q *query.Query) (span Span) {
		span, refusal = q.PrepareRename(cursorIn(q.File, offset))
		return span
	})
	return span, cmp.Or(err, refusal)
}

// Rename gives the edits, all in the same file, that rename the variable at an
// offset. An error tells the user why it cannot have that name.
func (s *Snapshot) Rename(ctx context.Context, path string, offset int, name string) ([]Edit, error) {
	refusal := errNothingToRename
	edits, err := ask(ctx, s, path, func(q *query.Query) (edits []Edit) {
		edits, refusal = q.Rename(cursorIn(q.File, offset), name)
		return edits
	})
	return edits, cmp.Or(err, refusal)
}

var errNothingToRename = errors.New("this file holds no CEL that is checked")

// Symbols gives a file's outline.
func (s *Snapshot) Symbols(ctx context.Context, path string) ([]Symbol, error) {
	return ask(ctx, s, path, func(q *query.Query) []Symbol {
		if source.IsForeign(q.File) || !s.Concerns(path) {
			return nil
		}
		return q.Symbols()
	})
}

// WorkspaceSymbols lists the symbols under the roots whose names match a search, best first. They have no children.
func (s *Snapshot) WorkspaceSymbols(ctx context.Context, search string) ([]Symbol, error) {
	paths, err := s.yamlFiles(ctx)
	if err != nil {
		return nil, err
	}
	outlines := make([][]Symbol, len(paths))
	err = eachFile(ctx, paths, func(ctx context.Context, i int) error {
		outlines[i], _ = s.Symbols(ctx, paths[i]) // A file that has gone has no symbols.
		return nil
	})
	return query.Search(slices.Concat(outlines...), search), cmp.Or(err, ctx.Err())
}

// Tokens lists the pieces of CEL in a file, in order and with no overlap.
func (s *Snapshot) Tokens(ctx context.Context, path string) ([]Token, error) {
	return ask(ctx, s, path, func(q *query.Query) []Token { return q.Tokens(ctx) })
}

// TypeHints gives the type of each variable that is declared within a span.
func (s *Snapshot) TypeHints(ctx context.Context, path string, within Span) ([]InlayHint, error) {
	return ask(ctx, s, path, func(q *query.Query) []InlayHint { return q.TypeHints(ctx, within) })
}

// CostHints gives the estimated cost of each expression within a span.
func (s *Snapshot) CostHints(ctx context.Context, path string, within Span) ([]InlayHint, error) {
	return ask(ctx, s, path, func(q *query.Query) []InlayHint { return q.CostHints(within) })
}

// ask puts a question about a file. One that is excluded, is not text, or is neither ours nor a custom resource has no answer.
func ask[Answer any](ctx context.Context, s *Snapshot, path string, question func(*query.Query) Answer) (Answer, error) {
	var none Answer
	view := s.workspace.View(path)
	file, err := view.Read(path)
	if _, unreadable := errors.AsType[*workspace.ReadError](err); err != nil && !unreadable {
		return none, err
	} else if unreadable || s.workspace.Excluded(path) || !s.mayConcern(path) && !view.MayHoldCustomResource(file) {
		return none, nil
	}
	answer := question(&query.Query{
		File: file, World: lookup.From(file, view), Tests: s.testEnvironment(view, ""), Version: s.targets(view.Config()).First(),
		Workspace: view, Costs: sync.OnceValue(func() []query.Cost { return s.costs(ctx, path) }),
	})
	if err := ctx.Err(); err != nil {
		return none, err
	}
	return answer, nil
}

// costs are those of the check that gives the diagnostics, so most often they are known already.
func (s *Snapshot) costs(ctx context.Context, path string) []query.Cost {
	checked, err := s.checkCached(ctx, path)
	if err != nil {
		return nil // The file has been read, and ask reports a ctx that has ended.
	}
	var costs []query.Cost
	for _, c := range checked.costs {
		costs = append(costs, query.Cost{Span: c.Location.Span, Path: c.Path, Estimate: c.Estimate, Limit: c.Limit})
	}
	return costs
}

// cursorIn moves an offset into the text, and to the start of a character.
func cursorIn(file *File, offset int) int {
	offset = min(max(offset, 0), len(file.Text))
	for offset > 0 && offset < len(file.Text) && !utf8.RuneStart(file.Text[offset]) {
		offset--
	}
	return offset
}
