package lsp

import (
	"context"
	"fmt"
	"slices"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

// A cursor is the place that a request is about.
type cursor struct {
	*converter
	file *analysis.File
	at   int
}

// cursor reports false for a file that is neither ours nor a manifest.
func (s *server) cursor(st *state, params protocol.TextDocumentPositionParams) (cursor, bool) {
	c := cursor{converter: s.converter(st), file: st.fileOrManifest(params.TextDocument.URI)}
	if c.file == nil {
		return c, false
	}
	c.at = c.offset(c.file, params.Position)
	return c, true
}

func optional(text string) (o protocol.Optional[string]) {
	if text != "" {
		o.Set(text)
	}
	return o
}

var completionKinds = map[analysis.NameKind]protocol.CompletionItemKind{
	analysis.KindVariable:  protocol.CompletionItemKindVariable,
	analysis.KindParameter: protocol.CompletionItemKindVariable,
	analysis.KindField:     protocol.CompletionItemKindField,
	analysis.KindFunction:  protocol.CompletionItemKindFunction,
	analysis.KindMethod:    protocol.CompletionItemKindMethod,
	analysis.KindMacro:     protocol.CompletionItemKindMethod,
	analysis.KindNamespace: protocol.CompletionItemKindModule,
	analysis.KindType:      protocol.CompletionItemKindClass,
	analysis.KindKeyword:   protocol.CompletionItemKindKeyword,
	analysis.KindValue:     protocol.CompletionItemKindEnumMember,
	analysis.KindFile:      protocol.CompletionItemKindFile,
	analysis.KindFolder:    protocol.CompletionItemKindFolder,
	analysis.KindDocument:  protocol.CompletionItemKindReference,
}

// firstCompletionKinds stand in for those that the first version of the protocol lacks.
var firstCompletionKinds = map[analysis.NameKind]protocol.CompletionItemKind{
	analysis.KindValue:  protocol.CompletionItemKindValue,
	analysis.KindFolder: protocol.CompletionItemKindFile,
}

func (c *client) completionKind(kind analysis.NameKind) protocol.CompletionItemKind {
	if standIn, isNewer := firstCompletionKinds[kind]; isNewer && !c.newerCompletionKinds {
		return standIn
	}
	return completionKinds[kind]
}

func (s *server) complete(ctx context.Context, st *state, params *protocol.CompletionParams) (*protocol.CompletionList, error) {
	list := &protocol.CompletionList{Items: []protocol.CompletionItem{}}
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return list, nil
	}
	found, err := st.snapshot.Complete(ctx, c.file.Path, c.at)
	// After `?`, `[` or `{` any operand may follow, which is no reason to open a list unasked.
	if trigger := value(params.Context.TriggerCharacter); trigger != "" && trigger != "." &&
		slices.ContainsFunc(found, func(c analysis.Completion) bool { return c.Kind == analysis.KindFunction }) {
		found = slices.DeleteFunc(found, func(c analysis.Completion) bool {
			return c.Kind != analysis.KindValue && c.Kind != analysis.KindField
		})
	}
	for i, completion := range found {
		edit := &protocol.TextEdit{Range: c.rangeIn(c.file, completion.Edit.Span), NewText: completion.Edit.Text}
		item := protocol.CompletionItem{
			Label: completion.Label, Kind: s.client.completionKind(completion.Kind), TextEdit: edit,
			Detail: optional(completion.Detail), Documentation: documentation(completion.Doc, s.client.completionFormat),
			FilterText: optional(completion.Filter), SortText: optional(fmt.Sprintf("%05d", i)),
		}
		if completion.Snippet != "" && s.client.snippets {
			edit.NewText, item.InsertTextFormat = completion.Snippet, protocol.InsertTextFormatSnippet
		}
		if completion.Deprecated && s.client.deprecatedTag {
			item.Tags = []protocol.CompletionItemTag{protocol.CompletionItemTagDeprecated}
		} else if completion.Deprecated && s.client.deprecatedField {
			item.Deprecated = protocol.NewOptional(true) //nolint:staticcheck // It is all that this client knows.
		}
		list.Items = append(list.Items, item)
	}
	return list, err
}

func (s *server) hover(ctx context.Context, st *state, params *protocol.HoverParams) (any, error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	found, err := st.snapshot.Hover(ctx, c.file.Path, c.at)
	if found == nil {
		return nil, err
	}
	return &protocol.Hover{Contents: markup(found.Markdown, s.client.hoverFormat), Range: new(c.rangeIn(c.file, found.Span))}, err
}

func (s *server) signatureHelp(ctx context.Context, st *state, params *protocol.SignatureHelpParams) (any, error) {
	c, ok := s.cursor(st, params.TextDocumentPositionParams)
	if !ok {
		return nil, nil
	}
	found, err := st.snapshot.SignatureHelp(ctx, c.file.Path, c.at)
	if found == nil {
		return nil, err
	}
	help := &protocol.SignatureHelp{
		ActiveSignature: new(uint32(found.Active)), ActiveParameter: protocol.NewNullable(uint32(found.Argument)),
	}
	for _, signature := range found.Signatures {
		converted := protocol.SignatureInformation{
			Label: signature.Label, Documentation: documentation(signature.Doc, s.client.signatureFormat),
		}
		label := newMapper(signature.Label, s.client.encoding)
		for _, span := range signature.Parameters {
			var parameter protocol.ParameterInformationLabel = protocol.String(signature.Label[span.Start:span.End])
			if s.client.parameterOffsets {
				parameter = protocol.ParameterInformationLabelTuple{
					label.position(span.Start).Character, label.position(span.End).Character,
				}
			}
			converted.Parameters = append(converted.Parameters, protocol.ParameterInformation{Label: parameter})
		}
		help.Signatures = append(help.Signatures, converted)
	}
	return help, err
}
