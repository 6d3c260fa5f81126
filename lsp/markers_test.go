package lsp

import (
	"os"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/internal/testenv"
)

const (
	typesFile = "api/v1/glaze_types.go"
	glazesCRD = "crd/example.com_glazes.yaml"
)

func startInOperator(t *testing.T) *editor {
	dir := testenv.Folder(t, nil)
	check(t, os.CopyFS(dir, os.DirFS("testdata/operator")))
	e := connect(t, dir)
	e.initialize(object{})
	return e
}

func TestAFindingShowsOnItsMarkerAlone(t *testing.T) {
	t.Parallel()
	e := startInOperator(t)
	e.open(glazesCRD)
	e.replace(glazesCRD, "self.coats", "self.caots")
	e.open(typesFile)
	e.replace(typesFile, "self.coats", "self.caots")
	e.wantProblems(typesFile, "unknown-field: caots")
	e.wantProblems(glazesCRD)

	// With the Go code broken, nothing else tells of it.
	e.replace(typesFile, "type GlazeSpec struct {", "type GlazeSpec struct")
	e.wantProblems(typesFile, "not-checked: +kubebuilder:validation:XValidation")
	e.wantProblems(glazesCRD, "unknown-field: caots")
}

func TestAFixMayEditAnotherGoFile(t *testing.T) {
	t.Parallel()
	const colourFile = "api/v1/colour.go"
	e := startInOperator(t)
	e.open(typesFile)
	e.replace(typesFile, "self.coats <= 3", "!has(self.colours) || self.colours.all(c, c.oxide.matches('^[a-z]+$'))")
	var actions []protocol.CodeAction
	params := e.at(typesFile, "colours.all")
	params["range"] = object{"start": params["position"], "end": params["position"]}
	params["context"] = object{"only": []string{"quickfix"}}
	e.call(protocol.MethodTextDocumentCodeAction, params, &actions)
	if len(actions) == 0 || len(actions[0].Edit.Changes[e.uri(typesFile)]) != 1 || len(actions[0].Edit.Changes[e.uri(colourFile)]) != 1 {
		t.Errorf("no fix bounds both the list and the name: %s", rawJSON(actions))
	}
}

func TestSavingAnyGoFileOfAKindRunsItsTests(t *testing.T) {
	t.Parallel()
	e := startInOperator(t)
	e.open(typesFile)
	e.wantLens(typesFile, "✓ 2 passed")
	e.wantLens(typesFile, "coverage 100%")
	e.write("api/v1/colour.go", "package v1\n\n// +kubebuilder:validation:XValidation:rule=\"self.nope\"\ntype Colour struct{}\n")
	e.wantLens(typesFile, "✗ 2 of 2 failed")
}

func TestNothingIsSaidOutsideMarkers(t *testing.T) {
	t.Parallel()
	e := startInOperator(t)
	for name, word := range map[string]string{typesFile: "Coats", "main.go": "main()"} {
		e.open(name)
		for _, method := range []string{"hover", "definition", "references", "prepareRename", "signatureHelp", "documentSymbol"} {
			if got := e.result("textDocument/"+method, e.at(name, word)); got != "null" && got != "[]" {
				t.Errorf("%s in %s gives %s", method, name, got)
			}
		}
	}
}
