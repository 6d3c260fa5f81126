package lsp

import (
	"encoding/json"
	"slices"

	"go.lsp.dev/protocol"
)

// client is what the editor said that it can do.
type client struct {
	encoding protocol.PositionEncodingKind

	configuration, registersSettings, watchesFiles bool
	progress, showDocument, appliesEdits           bool
	refreshLenses, refreshHints                    bool
	// These are the formats that it prefers. One that is empty it has said nothing of.
	hoverFormat, completionFormat, signatureFormat protocol.MarkupKind
	snippets, newerCompletionKinds                 bool
	deprecatedTag, deprecatedField                 bool
	nestedSymbols, definitionLinks                 bool
	parameterOffsets, preparesRenames              bool
	diagnosticLinks, relatedPlaces, unnecessaryTag bool
	actionLiterals, preferredActions               bool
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
	signature, diagnostics := value(value(document.SignatureHelp).SignatureInformation), value(document.PublishDiagnostics)
	var experimental struct {
		Preadmit struct {
			Notifications bool `json:"notifications"`
		} `json:"preadmit"`
	}
	// The field is open to all: what is not of our shape is another server's.
	_ = json.Unmarshal(capabilities.Experimental, &experimental)

	c := client{
		encoding:          protocol.PositionEncodingKindUTF16,
		configuration:     value(workspace.Configuration),
		registersSettings: value(value(workspace.DidChangeConfiguration).DynamicRegistration),
		watchesFiles:      value(value(workspace.DidChangeWatchedFiles).DynamicRegistration),
		appliesEdits:      value(workspace.ApplyEdit),
		progress:          value(window.WorkDoneProgress),
		showDocument:      value(window.ShowDocument).Support,
		refreshLenses:     value(value(workspace.CodeLens).RefreshSupport),
		refreshHints:      value(value(workspace.InlayHint).RefreshSupport),

		hoverFormat:      preferred(value(document.Hover).ContentFormat),
		completionFormat: preferred(completion.DocumentationFormat),
		signatureFormat:  preferred(signature.DocumentationFormat),
		snippets:         value(completion.SnippetSupport),
		// A client that lists kinds promises to cope with any other.
		newerCompletionKinds: value(value(document.Completion).CompletionItemKind).ValueSet != nil,
		deprecatedTag:        slices.Contains(completion.TagSupport.ValueSet, protocol.CompletionItemTagDeprecated),
		deprecatedField:      value(completion.DeprecatedSupport),

		nestedSymbols:    value(value(document.DocumentSymbol).HierarchicalDocumentSymbolSupport),
		definitionLinks:  value(value(document.Definition).LinkSupport),
		parameterOffsets: value(value(signature.ParameterInformation).LabelOffsetSupport),
		preparesRenames:  value(value(document.Rename).PrepareSupport),
		diagnosticLinks:  value(diagnostics.CodeDescriptionSupport),
		relatedPlaces:    value(diagnostics.RelatedInformation),
		unnecessaryTag:   slices.Contains(diagnostics.TagSupport.ValueSet, protocol.DiagnosticTagUnnecessary),
		actionLiterals:   value(document.CodeAction).CodeActionLiteralSupport.CodeActionKind.ValueSet != nil,
		preferredActions: value(value(document.CodeAction).IsPreferredSupport),
		notifications:    experimental.Preadmit.Notifications,
	}
	if slices.Contains(value(capabilities.General).PositionEncodings, protocol.PositionEncodingKindUTF8) {
		c.encoding = protocol.PositionEncodingKindUTF8
	}
	return c
}

// preferred gives the first of some formats that we can write, or "".
func preferred(formats []protocol.MarkupKind) protocol.MarkupKind {
	for _, format := range formats {
		if format == protocol.MarkupKindMarkdown || format == protocol.MarkupKindPlainText {
			return format
		}
	}
	return ""
}
