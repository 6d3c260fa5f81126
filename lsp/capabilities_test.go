package lsp

import (
	"encoding/json"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
)

var fullDocuments = object{
	"codeAction": object{
		"codeActionLiteralSupport": object{"codeActionKind": object{"valueSet": []string{"quickfix"}}}, "isPreferredSupport": true,
	},
	"completion": object{
		"completionItem":     object{"documentationFormat": []string{"plaintext", "markdown"}, "tagSupport": object{"valueSet": []int{1}}},
		"completionItemKind": object{"valueSet": []int{20}},
	},
	"publishDiagnostics": object{"relatedInformation": true, "tagSupport": object{"valueSet": []int{1}}},
	"rename":             object{"prepareSupport": true},
	"signatureHelp":      object{"signatureInformation": object{"documentationFormat": []string{"markdown"}}},
}

const podPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: pods}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  variables: [{name: idle, expression: "1"}]
  validations:
    - expression: object.spec.restartPolicy == 'Never'
    - expression: object.metadata.namee.startsWith('a')
`

func TestAClientGetsOnlyWhatItSaysItKnows(t *testing.T) {
	t.Parallel()
	for isFull, capabilities := range map[bool]object{false: {}, true: {"textDocument": fullDocuments}} {
		e := connect(t, workspace(t))
		e.write("pods.yaml", podPolicy)
		announced := string(rawJSON(new(e.initialize(object{"capabilities": capabilities}))))
		e.open("pods.yaml")
		e.wantProblems("pods.yaml", "unknown-field: namee")
		e.open(testsFile)
		e.replace(testsFile, "expect: allow", "expect: deny")
		e.save(testsFile)
		e.wantProblems(testsFile, "test-failed:")
		ask := func(method, at string) string { return e.result(method, e.at("pods.yaml", at)) }
		fields, failure := ask(protocol.MethodTextDocumentCompletion, "restartPolicy"), string(rawJSON(e.diagnostics(testsFile)))
		for _, c := range []struct{ got, full, bare string }{
			{announced, `"prepareProvider":true`, `"renameProvider":true`},
			{announced, `"codeActionKinds"`, `"codeActionProvider":true`},
			{string(rawJSON(e.diagnostics("pods.yaml"))), `"tags":[1]`, ""},
			{failure, `"relatedInformation"`, `\nreplicas.yaml:`},
			{fields, `"tags":[1]`, ""},
			{fields, `"documentation":{"kind":"plaintext"`, `"documentation":"`},
			{ask(protocol.MethodTextDocumentCompletion, "Never'"), `"kind":20`, `"kind":12`},
			{ask(protocol.MethodTextDocumentSignatureHelp, "'a')"), `"kind":"markdown"`, `"documentation":"`},
			{ask(protocol.MethodTextDocumentCodeAction, "namee"), `"isPreferred"`, ""},
			{ask(protocol.MethodTextDocumentCodeAction, "namee"), `"edit"`, ""},
			{ask(protocol.MethodTextDocumentCodeAction, "pods}"), `"kind":"source"`, `,"command":"preadmit.showCost"`},
		} {
			want, unwanted := c.bare, c.full
			if isFull {
				want, unwanted = c.full, `"no such text"`
			}
			if !strings.Contains(c.got, want) || strings.Contains(c.got, unwanted) {
				t.Errorf("full %t: want %s and not %s in %.900s", isFull, want, unwanted, c.got)
			}
		}
	}
}

func TestAClientWithNoActionLiteralsGetsAFixAsACommand(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, object{"capabilities": object{"workspace": object{"applyEdit": true}}})
	e.answer(protocol.MethodWorkspaceApplyEdit, object{"applied": true})
	e.open(policyFile)
	want := e.text(policyFile)
	e.replace(policyFile, "spec.replicas", "spec.replcas")
	var commands []protocol.Command
	if e.call(protocol.MethodTextDocumentCodeAction, e.at(policyFile, "plcas"), &commands); len(commands) == 0 {
		t.Fatal("no command")
	}
	e.call(protocol.MethodWorkspaceExecuteCommand, object{"command": commands[0].Command, "arguments": commands[0].Arguments}, nil)
	var params protocol.ApplyWorkspaceEditParams
	check(t, protocol.Unmarshal([]byte(e.got(protocol.MethodWorkspaceApplyEdit)[0]), &params))
	if e.apply(&params.Edit); e.text(policyFile) != want {
		t.Errorf("the fix gave:\n%s", e.text(policyFile))
	}
}

func TestEachWayToNameTheRootIsRead(t *testing.T) {
	t.Parallel()
	onLocalhost := func(e *editor) string { return strings.Replace(string(e.uri("")), "file://", "file://localhost", 1) }
	for name, root := range map[string]func(*editor) object{
		"rootPath":  func(e *editor) object { return object{"rootUri": nil, "rootPath": e.dir} },
		"rootUri":   func(e *editor) object { return object{"rootUri": e.uri(""), "rootPath": t.TempDir()} },
		"localhost": func(e *editor) object { return object{"rootUri": onLocalhost(e)} },
	} {
		e := connect(t, workspace(t))
		params := root(e)
		params["workspaceFolders"] = nil
		e.initialize(params)
		if got := e.result(methodTests, object{}); !strings.Contains(got, testsFile) {
			t.Errorf("%s: the tests are %s", name, got)
		}
	}
}

func TestADocumentOnLocalhostIsTheFile(t *testing.T) {
	t.Parallel()
	e := start(t)
	document := object{"uri": strings.Replace(string(e.uri(policyFile)), "file://", "file://LocalHost", 1)}
	e.notify(protocol.MethodTextDocumentDidOpen, object{"textDocument": object{
		"uri": document["uri"], "languageId": "yaml", "version": 1, "text": e.text(policyFile),
	}})
	e.wantText("3 passed", func() []string {
		return []string{e.result(protocol.MethodTextDocumentCodeLens, object{"textDocument": document})}
	})
}

func TestSettingsThatComeBothWaysAllCount(t *testing.T) {
	t.Parallel()
	s := newServer("test")
	e := connectToServer(t, s)
	want := func(change func(*settings)) {
		t.Helper()
		wanted := defaultSettings()
		change(&wanted)
		spell := func(these settings) string { text, _ := json.Marshal(these); return string(text) }
		e.wantText(spell(wanted), func() []string { return []string{spell(s.current().settings)} })
	}
	e.answer(protocol.MethodWorkspaceConfiguration, []object{{"kubernetesVersion": "1.31", "allowPrograms": true}})
	e.initialize(object{
		"capabilities": object{"workspace": object{
			"configuration": true, "didChangeConfiguration": object{"dynamicRegistration": true},
		}},
		"initializationOptions": object{"kubernetesVersion": "1.30", "testOnSave": false, "allowPrograms": false},
	})
	want(func(s *settings) { s.KubernetesVersion, s.TestOnSave = "1.31", false })
	e.wantMessage(protocol.MethodClientRegisterCapability, protocol.MethodWorkspaceDidChangeConfiguration)

	e.configure(object{"allowPrograms": true})
	want(func(s *settings) { s.KubernetesVersion, s.TestOnSave, s.AllowPrograms = "1.30", false, true })
	e.notify(protocol.MethodWorkspaceDidChangeConfiguration, object{"settings": nil})
	want(func(s *settings) { s.KubernetesVersion, s.TestOnSave, s.AllowPrograms = "1.31", false, true })
}
