package lsp

import (
	"context"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// tokenKinds is the legend. The kinds are spelt as LSP's token types are.
var tokenKinds = []analysis.NameKind{
	analysis.KindVariable, analysis.KindParameter, analysis.KindField, analysis.KindFunction, analysis.KindMethod,
	analysis.KindMacro, analysis.KindNamespace, analysis.KindType, analysis.KindKeyword, analysis.KindString,
	analysis.KindNumber, analysis.KindOperator, analysis.KindComment,
}

const (
	declarationBit = 1 << iota
	defaultLibraryBit
)

func tokenLegend() protocol.SemanticTokensLegend {
	legend := protocol.SemanticTokensLegend{TokenModifiers: []string{"declaration", "defaultLibrary"}}
	for _, kind := range tokenKinds {
		legend.TokenTypes = append(legend.TokenTypes, string(kind))
	}
	return legend
}

func (s *server) semanticTokens(ctx context.Context, st *state, params *protocol.SemanticTokensParams) (any, error) {
	file := st.file(params.TextDocument.URI)
	if file == nil {
		return nil, nil
	}
	tokens, err := st.snapshot.Tokens(ctx, file.Path)
	c, data := s.converter(st), make([]uint32, 0, 5*len(tokens))
	var last protocol.Position
	for _, token := range tokens {
		at := c.rangeIn(file, token.Span)
		if at.Start.Line != last.Line {
			last.Character = 0
		}
		var modifiers uint32
		if token.Declaration {
			modifiers |= declarationBit
		}
		if token.Builtin {
			modifiers |= defaultLibraryBit
		}
		data = append(data, at.Start.Line-last.Line, at.Start.Character-last.Character, at.End.Character-at.Start.Character,
			uint32(slices.Index(tokenKinds, token.Kind)), modifiers)
		last = at.Start
	}
	return &protocol.SemanticTokens{Data: data}, err
}
