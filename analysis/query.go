package analysis

import "context"

// Complete lists what can be written at an offset, best first. The editor filters the list.
func (s *Snapshot) Complete(ctx context.Context, path string, offset int) ([]Completion, error) {
	return nil, ctx.Err()
}

// Hover describes what is at an offset, or gives nil.
func (s *Snapshot) Hover(ctx context.Context, path string, offset int) (*Hover, error) {
	return nil, ctx.Err()
}

// SignatureHelp describes the call around an offset, or gives nil.
func (s *Snapshot) SignatureHelp(ctx context.Context, path string, offset int) (*SignatureHelp, error) {
	return nil, ctx.Err()
}

// Definition finds where the name at an offset is defined.
func (s *Snapshot) Definition(ctx context.Context, path string, offset int) ([]Link, error) {
	return nil, ctx.Err()
}

// References lists the mentions of the name at an offset, with its declaration.
func (s *Snapshot) References(ctx context.Context, path string, offset int) ([]Reference, error) {
	return nil, ctx.Err()
}

// PrepareRename gives the name at an offset, or an error for the user that says why it cannot be renamed.
func (s *Snapshot) PrepareRename(ctx context.Context, path string, offset int) (Span, error) {
	return Span{}, ctx.Err()
}

// Rename gives the edits, all in the same file, that rename the variable at an
// offset. An error tells the user why it cannot have that name.
func (s *Snapshot) Rename(ctx context.Context, path string, offset int, name string) ([]Edit, error) {
	return nil, ctx.Err()
}

// Symbols gives a file's outline.
func (s *Snapshot) Symbols(ctx context.Context, path string) ([]Symbol, error) {
	return nil, ctx.Err()
}

// WorkspaceSymbols lists the symbols under the roots whose names match a search, best first. They have no children.
func (s *Snapshot) WorkspaceSymbols(ctx context.Context, search string) ([]Symbol, error) {
	return nil, ctx.Err()
}

// Tokens lists the pieces of CEL in a file, in order and with no overlap.
func (s *Snapshot) Tokens(ctx context.Context, path string) ([]Token, error) {
	return nil, ctx.Err()
}

// TypeHints gives the type of each variable that is declared within a span.
func (s *Snapshot) TypeHints(ctx context.Context, path string, within Span) ([]InlayHint, error) {
	return nil, ctx.Err()
}

// CostHints gives the estimated cost of each expression within a span.
func (s *Snapshot) CostHints(ctx context.Context, path string, within Span) ([]InlayHint, error) {
	return nil, ctx.Err()
}
