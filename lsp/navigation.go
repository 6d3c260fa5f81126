package lsp

import (
	"cmp"
	"context"
	"strings"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

func (s *server) definition(ctx context.Context, st *state, params *protocol.DefinitionParams) (any, error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	found, err := st.snapshot.Definition(ctx, c.file.Path, c.at)
	var places []any
	for _, link := range found {
		target := c.location(link.Target)
		if !s.client.definitionLinks {
			places = append(places, target)
			continue
		}
		places = append(places, protocol.LocationLink{
			OriginSelectionRange: new(c.rangeIn(c.file, link.Origin)),
			TargetURI:            target.URI, TargetRange: target.Range, TargetSelectionRange: target.Range,
		})
	}
	return places, err
}

func (s *server) references(ctx context.Context, st *state, params *protocol.ReferenceParams) (places []protocol.Location, err error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	found, err := st.snapshot.References(ctx, c.file.Path, c.at)
	for _, reference := range found {
		if params.Context.IncludeDeclaration || !reference.Declaration {
			places = append(places, c.location(reference.Location))
		}
	}
	return places, err
}

func (s *server) highlights(ctx context.Context, st *state,
	params *protocol.DocumentHighlightParams) (highlights []protocol.DocumentHighlight, err error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	found, err := st.snapshot.References(ctx, c.file.Path, c.at)
	for _, reference := range found {
		kind := protocol.DocumentHighlightKindRead
		if reference.Declaration {
			kind = protocol.DocumentHighlightKindWrite
		}
		if reference.Location.File.Path == c.file.Path {
			highlights = append(highlights, protocol.DocumentHighlight{Range: c.rangeOf(reference.Location), Kind: kind})
		}
	}
	return highlights, err
}

func (s *server) prepareRename(ctx context.Context, st *state, params *protocol.PrepareRenameParams) (any, error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	span, err := st.snapshot.PrepareRename(ctx, c.file.Path, c.at)
	if err != nil && isGo(c.file.Path) {
		return nil, ctx.Err() // The name is most likely for gopls to rename.
	} else if err != nil {
		return nil, err
	}
	return c.rangeIn(c.file, span), nil
}

func (s *server) rename(ctx context.Context, st *state, params *protocol.RenameParams) (any, error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	edits, err := st.snapshot.Rename(ctx, c.file.Path, c.at, params.NewName)
	if err != nil {
		return nil, err
	}
	return c.edit(c.file, edits), nil
}

var symbolKinds = map[analysis.NameKind]protocol.SymbolKind{
	analysis.KindDocument: protocol.SymbolKindClass,
	analysis.KindVariable: protocol.SymbolKindVariable,
	analysis.KindField:    protocol.SymbolKindField,
	analysis.KindRule:     protocol.SymbolKindFunction,
	analysis.KindCase:     protocol.SymbolKindMethod,
}

func (s *server) documentSymbols(ctx context.Context, st *state, params *protocol.DocumentSymbolParams) (any, error) {
	file := st.file(params.TextDocument.URI)
	if file == nil {
		return nil, nil
	}
	symbols, err := st.snapshot.Symbols(ctx, file.Path)
	if s.client.nestedSymbols {
		return s.converter(st).nestedSymbols(symbols), err
	}
	return s.converter(st).flatSymbols(symbols), err
}

func (s *server) workspaceSymbols(ctx context.Context, st *state,
	params *protocol.WorkspaceSymbolParams) ([]protocol.SymbolInformation, error) {
	symbols, err := st.snapshot.WorkspaceSymbols(ctx, params.Query)
	return s.converter(st).flatSymbols(symbols), err
}

// describeSymbol never gives a blank name, for which VS Code drops the whole outline.
func describeSymbol(symbol analysis.Symbol) (string, protocol.SymbolKind) {
	return cmp.Or(strings.TrimSpace(symbol.Name), "(unnamed)"), cmp.Or(symbolKinds[symbol.Kind], protocol.SymbolKindNamespace)
}

func (c *converter) nestedSymbols(symbols []analysis.Symbol) (converted []protocol.DocumentSymbol) {
	for _, symbol := range symbols {
		name, kind := describeSymbol(symbol)
		converted = append(converted, protocol.DocumentSymbol{
			Name: name, Kind: kind, Detail: &symbol.Detail,
			Range: c.rangeIn(symbol.Location.File, symbol.Span), SelectionRange: c.rangeOf(symbol.Location),
			Children: c.nestedSymbols(symbol.Children),
		})
	}
	return converted
}

func (c *converter) flatSymbols(symbols []analysis.Symbol) (converted []protocol.SymbolInformation) {
	for _, symbol := range symbols {
		name, kind := describeSymbol(symbol)
		converted = append(converted, protocol.SymbolInformation{
			BaseSymbolInformation: protocol.BaseSymbolInformation{Name: name, Kind: kind, ContainerName: &symbol.Container},
			Location:              c.location(symbol.Location),
		})
		converted = append(converted, c.flatSymbols(symbol.Children)...)
	}
	return converted
}
