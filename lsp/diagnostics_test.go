package lsp

import (
	"os"
	"strings"
	"testing"

	"go.lsp.dev/protocol"
	"go.lsp.dev/uri"
)

const (
	widgetCRD = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Widget, plural: widgets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [size]
          properties: {size: {type: integer}}
`
	widgetPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: widgets}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}
  validations:
    - expression: object.weight < 5
`
	typo = "unknown-field: replcas"
)

// startQuiet returns an editor in which no test runs unasked.
func startQuiet(t testing.TB, params object) *editor {
	e := connect(t, workspace(t))
	if params == nil {
		params = object{}
	}
	params["initializationOptions"] = object{"testOnSave": false}
	e.initialize(params)
	return e
}

func TestRangesAreExactInEachEncoding(t *testing.T) {
	t.Parallel()
	for encoding, want := range map[protocol.PositionEncodingKind]uint32{utf8Encoding: 45, utf16Encoding: 43} {
		for _, newline := range []string{"\n", "\r\n"} {
			e := startQuiet(t, object{"capabilities": object{"general": object{"positionEncodings": []any{encoding}}}})
			e.write(policyFile, strings.ReplaceAll(e.text(policyFile), "\n", newline))
			e.open(policyFile)
			e.replace(policyFile, "object.spec.replicas", "object.kind == '🚀' || object.spec.replicas")
			e.replace(policyFile, "replicas <=", "replcas <=")
			e.wantProblems(policyFile, typo)
			if got := e.diagnostics(policyFile)[0].Range.Start; got != (protocol.Position{Line: 16, Character: want}) {
				t.Errorf("in %s with %q the typo starts at %v", encoding, newline, got)
			}
		}
	}
}

func TestSeveralChangesInOneMessageApplyInOrder(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.open(policyFile)
	whole := "# 🚀\n" + e.texts[policyFile]
	e.texts[policyFile] = strings.Replace(whole, "spec.replicas", "spec.replcas", 1)
	e.notify(protocol.MethodTextDocumentDidChange, object{
		"textDocument": object{"uri": e.uri(policyFile), "version": 9},
		"contentChanges": []object{
			{"text": whole},
			{
				"text": "", "range": protocol.Range{
					Start: protocol.Position{Line: 17, Character: 24}, End: protocol.Position{Line: 17, Character: 25},
				},
			},
		},
	})
	e.wantProblems(policyFile, typo)
}

func TestAByteOrderMarkInTheBufferShiftsNothing(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("p.yaml", byteOrderMark+`{apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, `+
		`metadata: {name: b}, spec: {policyName: nobody, validationActions: [Deny]}}`)
	e.open("p.yaml")
	e.wantProblems("p.yaml", "unknown-policy: nobody")
}

func TestClosingABufferGoesBackToTheDisk(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.open(policyFile)
	e.replace(policyFile, "spec.replicas", "spec.replcas")
	e.wantProblems(policyFile, typo)
	e.close(policyFile)
	e.wantProblems(policyFile)
}

func TestAnUnsavedCRDUpdatesThePolicyThatUsesIt(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("crd.yaml", widgetCRD)
	e.write("widgets.yaml", widgetPolicy)
	e.wantProblems("widgets.yaml", "unknown-field: weight")
	e.open("crd.yaml")
	e.replace("crd.yaml", "[size]", "[weight]")
	e.replace("crd.yaml", "{size:", "{weight:")
	e.wantProblems("widgets.yaml")
}

func TestChangesOnDiskAreNoticed(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("widgets.yaml", widgetPolicy)
	e.open("widgets.yaml")
	e.write("crds/widget.yaml", widgetCRD)
	e.wantProblems("widgets.yaml", "unknown-field: weight")

	e.write(".preadmit.yaml", `rules: {unknown-field: "off"}`)
	e.wantProblems("widgets.yaml")
	check(t, os.Remove(e.path(".preadmit.yaml")))
	e.wantProblems("widgets.yaml", "unknown-field: weight")

	e.close("widgets.yaml")
	check(t, os.Remove(e.path("widgets.yaml")))
	e.wantProblems("widgets.yaml")
}

func TestAClientThatWatchesFilesIsAskedTo(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, object{"capabilities": object{"workspace": object{"didChangeWatchedFiles": object{"dynamicRegistration": true}}}})
	e.wantMessage(protocol.MethodClientRegisterCapability, "yaml")
	e.write(policyFile, strings.Replace(e.text(policyFile), "spec.replicas", "spec.replcas", 1))
	e.notify(protocol.MethodWorkspaceDidChangeWatchedFiles, object{"changes": []object{{"uri": e.uri(policyFile), "type": 2}}})
	e.wantProblems(policyFile, typo)
}

func TestYAMLThatIsNotOursGetsNothing(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("compose.yaml", "services: [broken\n")
	e.open("compose.yaml")
	e.open(policyFile)
	e.replace(policyFile, "spec.replicas", "spec.replcas")
	e.wantProblems(policyFile, typo)
	if got, lenses := e.diagnostics("compose.yaml"), e.lenses("compose.yaml"); len(got)+len(lenses) > 0 {
		t.Errorf("got %v and %v", got, lenses)
	}
}

func TestFoldersComeAndGo(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, object{"workspaceFolders": nil})
	e.write("a/widgets.yaml", widgetPolicy)
	e.write("b/crd.yaml", widgetCRD)
	folders := []object{{"uri": e.uri("a"), "name": "a"}, {"uri": e.uri("b"), "name": "b"}}
	e.notify(protocol.MethodWorkspaceDidChangeWorkspaceFolders, object{"event": object{"added": folders, "removed": []object{}}})
	e.wantProblems("a/widgets.yaml", "unknown-field: weight")
	e.notify(protocol.MethodWorkspaceDidChangeWorkspaceFolders, object{"event": object{"added": []object{}, "removed": folders[:1]}})
	e.wantProblems("a/widgets.yaml")
}

func TestAFileWithNoFolderIsCheckedAndTested(t *testing.T) {
	t.Parallel()
	e := connect(t, workspace(t))
	e.initialize(object{"workspaceFolders": nil})
	e.open(policyFile)
	e.wantLens(policyFile, "✓ 3 passed")
	e.replace(policyFile, "<= 5", "<= 50")
	e.save(policyFile)
	e.wantProblems(testsFile, "test-failed:")
}

func TestAnUntitledBufferIsChecked(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	untitled := uri.URI("untitled:Untitled-1")
	e.notify(protocol.MethodTextDocumentDidOpen, object{"textDocument": object{
		"uri": untitled, "languageId": "yaml", "version": 1,
		"text": strings.Replace(e.text(policyFile), "spec.replicas", "spec.replcas", 1),
	}})
	e.wantText("replcas", func() []string {
		e.mu.Lock()
		defer e.mu.Unlock()
		return []string{string(rawJSON(e.published[untitled.FsPath()].Diagnostics))}
	})
}

func TestSettingsChangeTheTargetVersion(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, object{"capabilities": object{"workspace": object{"configuration": true}}})
	e.open(policyFile)
	e.replace(policyFile, "object.spec.replicas <= 5", "[1].all(i, n, n > i)")

	// Settings come whole, and tests that ran would fail on this edit.
	e.configure(object{"kubernetesVersion": "1.30", "testOnSave": false})
	e.wantProblems(policyFile, "needs-version:")

	for _, bad := range []any{"1.2", "new", 1.34} {
		e.configure(object{"kubernetesVersion": bad})
	}
	e.await(3, func() []string { return e.got(protocol.MethodWindowShowMessage) }, func(got []string) bool { return len(got) == 3 })
	if got := e.result(methodStatus, object{"uri": e.uri(policyFile)}); !strings.HasPrefix(got,
		`{"relevant":true,"kubernetesVersion":"1.30"`) {
		t.Errorf("bad settings changed the status to %s", got)
	}

	e.answer(protocol.MethodWorkspaceConfiguration, []object{{"kubernetesVersion": "1.34", "testOnSave": false}})
	e.notify(protocol.MethodWorkspaceDidChangeConfiguration, object{"settings": nil})
	e.wantProblems(policyFile)
}

// runAction runs the first code action at some text whose title has a word.
func (e *editor) runAction(name, text, title string) {
	e.t.Helper()
	var actions []protocol.CodeAction
	e.call(protocol.MethodTextDocumentCodeAction, e.at(name, text), &actions)
	for _, action := range actions {
		if !strings.Contains(action.Title, title) {
			continue
		}
		if action.Edit != nil {
			e.apply(action.Edit)
		} else {
			e.call(protocol.MethodWorkspaceExecuteCommand,
				object{"command": action.Command.Command, "arguments": action.Command.Arguments}, nil)
		}
		return
	}
	e.t.Fatalf("no action %q in %s", title, rawJSON(actions))
}

func TestAQuickFixCorrectsATypo(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.open(policyFile)
	want := e.text(policyFile)
	e.replace(policyFile, "spec.replicas", "spec.replcas")
	e.runAction(policyFile, "plcas", "replicas")
	if got := e.text(policyFile); got != want {
		t.Errorf("the fix gave:\n%s", got)
	}
}
