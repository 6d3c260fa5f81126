package lsp

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"go.lsp.dev/jsonrpc2"
	"go.lsp.dev/protocol"
)

// richClient has the optional capabilities that change the shape of an answer.
var richClient = object{"textDocument": object{
	"completion":     object{"completionItem": object{"snippetSupport": true, "documentationFormat": []string{"markdown"}}},
	"hover":          object{"contentFormat": []string{"markdown"}},
	"definition":     object{"linkSupport": true},
	"documentSymbol": object{"hierarchicalDocumentSymbolSupport": true},
	"signatureHelp":  object{"signatureInformation": object{"parameterInformation": object{"labelOffsetSupport": true}}},
}}

// startAfterEmoji opens the policy with an emoji before its first rule, so that a wrong unit shows.
func startAfterEmoji(t *testing.T, capabilities object) *editor {
	e := startQuiet(t, object{"capabilities": capabilities})
	e.open(policyFile)
	e.replace(policyFile, "object.spec.replicas <= 5", "object.kind == '🚀' || size(variables.containers) <= object.spec.replicas")
	return e
}

func TestAnswersSuitTheClient(t *testing.T) {
	t.Parallel()
	plain, rich := startAfterEmoji(t, object{}), startAfterEmoji(t, richClient)
	for _, c := range []struct{ method, at, both, onlyRich string }{
		{protocol.MethodTextDocumentHover, "replicas\n", "Number of desired pods", `"kind":"markdown"`},
		{protocol.MethodTextDocumentHover, "replicas\n", "replicas: int", "```"},
		{protocol.MethodTextDocumentCompletion, "object.spec.replicas", `"label":"has"`, `"insertTextFormat":2`},
		{protocol.MethodTextDocumentSignatureHelp, "'registry", "startsWith(", `"label":[`},
		{
			protocol.MethodTextDocumentDefinition, "containers) <=",
			`{"start":{"line":12,"character":12},"end":{"line":12,"character":22}}`, "targetUri",
		},
		{protocol.MethodTextDocumentDocumentSymbol, "kind", `"name":"containers"`, `"children"`},
	} {
		for e, wantRich := range map[*editor]bool{plain: false, rich: true} {
			if got := e.result(c.method, e.at(policyFile, c.at)); !strings.Contains(got, c.both) ||
				strings.Contains(got, c.onlyRich) != wantRich {
				t.Errorf("%s, rich %t: want %s in %.600s", c.method, wantRich, c.both, got)
			}
		}
	}
}

func TestCompletionReplacesTheHalfTypedWord(t *testing.T) {
	t.Parallel()
	e := startAfterEmoji(t, object{})
	e.replace(policyFile, "spec.replicas", "spec.minR")
	var list protocol.CompletionList
	e.call(protocol.MethodTextDocumentCompletion, e.at(policyFile, "\n      message: at most"), &list)
	at := slices.IndexFunc(list.Items, func(item protocol.CompletionItem) bool { return item.Label == "minReadySeconds" })
	if at < 0 {
		t.Fatalf("got %.600s", rawJSON(&list))
	}
	if edit := list.Items[at].TextEdit.(*protocol.TextEdit); e.textIn(policyFile, edit.Range) != "minR" ||
		edit.NewText != "minReadySeconds" {
		t.Errorf("the edit is %v", edit)
	}
}

func TestAnOperatorOpensNoListUnasked(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.open(policyFile)
	e.replace(policyFile, "<= 5", "in [")
	params := e.at(policyFile, "\n      message: at most")
	if got := e.result(protocol.MethodTextDocumentCompletion, params); !strings.Contains(got, `"label":"object"`) {
		t.Errorf("asked for, the list is %.600s", got)
	}
	params["context"] = object{"triggerKind": 2, "triggerCharacter": "["}
	if got := e.result(protocol.MethodTextDocumentCompletion, params); strings.Contains(got, "label") {
		t.Errorf("unasked, the list is %.600s", got)
	}
}

func TestReferencesAndRename(t *testing.T) {
	t.Parallel()
	e := startAfterEmoji(t, object{})
	params := e.at(policyFile, "containers) <=")
	for declaration, want := range map[bool]int{false: 2, true: 3} {
		params["context"] = object{"includeDeclaration": declaration}
		var places []protocol.Location
		if e.call(protocol.MethodTextDocumentReferences, params, &places); len(places) != want {
			t.Errorf("got %v, want %d references", places, want)
		}
	}
	var highlights []protocol.DocumentHighlight
	if e.call(protocol.MethodTextDocumentDocumentHighlight, params, &highlights); len(highlights) != 3 {
		t.Errorf("got the highlights %v", highlights)
	}

	params["newName"] = "apps"
	var edit protocol.WorkspaceEdit
	e.call(protocol.MethodTextDocumentRename, params, &edit)
	e.apply(&edit)
	for _, want := range []string{"name: apps", "size(variables.apps)", "variables.apps.all", "template.spec.containers"} {
		e.index(policyFile, want)
	}
	wantCode(t, e.try(protocol.MethodTextDocumentPrepareRename, e.at(policyFile, "replicas\n"), nil),
		jsonrpc2.Code(protocol.LSPErrorCodesRequestFailed))
}

func TestWorkspaceSymbols(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	if got := e.result(protocol.MethodWorkspaceSymbol, object{"query": "six"}); !strings.Contains(got, sixReplicas) ||
		!strings.Contains(got, testsFile) {
		t.Errorf("got %s", got)
	}
}

func TestSemanticTokensColourOnlyCEL(t *testing.T) {
	t.Parallel()
	e := startAfterEmoji(t, object{})
	var tokens protocol.SemanticTokens
	e.call(protocol.MethodTextDocumentSemanticTokensFull, e.doc(policyFile), &tokens)
	var got []string
	var at protocol.Position
	for token := range slices.Chunk(tokens.Data, 5) {
		if token[0] > 0 {
			at.Character = 0
		}
		at = protocol.Position{Line: at.Line + token[0], Character: at.Character + token[1]}
		text := e.textIn(policyFile, protocol.Range{Start: at, End: protocol.Position{Line: at.Line, Character: at.Character + token[2]}})
		got = append(got, fmt.Sprint(text, " ", tokenLegend().TokenTypes[token[3]]))
	}
	for _, want := range []string{"'🚀' string", "size function", "replicas property", "all macro", "c parameter"} {
		if !slices.Contains(got, want) {
			t.Errorf("no %q in %q", want, got)
		}
	}
	if joined := strings.Join(got, "\n"); strings.Contains(joined, "expression") || strings.Contains(joined, "at most") {
		t.Errorf("YAML is coloured: %q", got)
	}
}

func TestEachKindOfHintCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	for _, types := range []bool{true, false} {
		for _, cost := range []bool{true, false} {
			e.configure(object{"testOnSave": false, "inlayHints": object{"types": types, "cost": cost}})
			got := strings.Join(e.hints(policyFile), "\n")
			if strings.Contains(got, "Container") != types || strings.Contains(got, "cost") != cost {
				t.Errorf("with types %t and cost %t the hints are %q", types, cost, got)
			}
		}
	}
}
