package lsp

import (
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"
)

// client is what the editor said that it can do.
type client struct {
	encoding protocol.PositionEncodingKind

	configuration, watchesFiles, progress, showDocument bool
	refreshLenses, refreshHints                         bool
	markdownHover, markdownCompletion, snippets         bool
	nestedSymbols, definitionLinks, parameterOffsets    bool
	diagnosticLinks, appliesEdits                       bool
	// notifications is whether it wants those of docs/protocol.md.
	notifications bool
}

// value reads an optional part of a message: what is absent is zero.
func value[T any](optional *T) (v T) {
	if optional != nil {
		v = *optional
	}
	return v
}

func newClient(capabilities *protocol.ClientCapabilities) client {
	workspace, window, document := value(capabilities.Workspace), value(capabilities.Window), value(capabilities.TextDocument)
	completion := value(value(document.Completion).CompletionItem)
	var experimental struct {
		Preadmit struct {
			Notifications bool `json:"notifications"`
		} `json:"preadmit"`
	}
	// The field is open to all: what is not of our shape is another server's.
	_ = json.Unmarshal(capabilities.Experimental, &experimental)

	c := client{
		encoding:           protocol.PositionEncodingKindUTF16,
		configuration:      value(workspace.Configuration),
		watchesFiles:       value(value(workspace.DidChangeWatchedFiles).DynamicRegistration),
		appliesEdits:       value(workspace.ApplyEdit),
		progress:           value(window.WorkDoneProgress),
		showDocument:       value(window.ShowDocument).Support,
		refreshLenses:      value(value(workspace.CodeLens).RefreshSupport),
		refreshHints:       value(value(workspace.InlayHint).RefreshSupport),
		markdownHover:      slices.Contains(value(document.Hover).ContentFormat, protocol.MarkupKindMarkdown),
		markdownCompletion: slices.Contains(completion.DocumentationFormat, protocol.MarkupKindMarkdown),
		snippets:           value(completion.SnippetSupport),
		nestedSymbols:      value(value(document.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		definitionLinks:    value(value(document.Definition).LinkSupport),
		parameterOffsets:   value(value(value(value(document.SignatureHelp).SignatureInformation).ParameterInformation).LabelOffsetSupport),
		diagnosticLinks:    value(value(document.PublishDiagnostics).CodeDescriptionSupport),
		notifications:      experimental.Preadmit.Notifications,
	}
	if slices.Contains(value(capabilities.General).PositionEncodings, protocol.PositionEncodingKindUTF8) {
		c.encoding = protocol.PositionEncodingKindUTF8
	}
	return c
}
