package lsp

import (
	"strings"
	"testing"

	"go.lsp.dev/protocol"

	"github.com/preadmit/preadmit/analysis"
)

func TestTheEditorGoesByTheBaseline(t *testing.T) {
	t.Parallel()
	e := startQuiet(t, nil)
	e.write("crd.yaml", widgetCRD)
	e.write("widgets.yaml", widgetPolicy)
	e.wantProblems("widgets.yaml", "unknown-field: weight")
	e.write(analysis.BaselineName, `version: 1
findings:
  - file: widgets.yaml
    document: ValidatingAdmissionPolicy widgets
    field: spec.validations.expression
    code: unknown-field
    text: object.weight
`)
	e.wantProblems("widgets.yaml")
	e.open("widgets.yaml")
	e.wantLens("widgets.yaml", "1 finding in the baseline")
	e.click("widgets.yaml", "1 finding in the baseline")
	e.wantMessage(protocol.MethodWindowShowMessage, "line 9: ")

	e.replace("widgets.yaml", "< 5", "< 5\n    - expression: object.weight > 0")
	e.wantProblems("widgets.yaml", "unknown-field: weight")
	e.replace("widgets.yaml", "object.weight < 5\n    - expression: object.weight > 0", "object.size < 5")
	e.wantText("unused-ignore", func() (codes []string) {
		for _, d := range e.diagnostics(analysis.BaselineName) {
			codes = append(codes, string(rawJSON(d)))
		}
		return codes
	})
}

func TestADiagnosticLinksToItsPageIfTheClientCanShowThat(t *testing.T) {
	t.Parallel()
	for _, supported := range []bool{true, false} {
		document := object{"publishDiagnostics": object{"codeDescriptionSupport": supported}}
		e := startQuiet(t, object{"capabilities": object{"textDocument": document}})
		e.open(policyFile)
		e.replace(policyFile, "spec.replicas", "spec.replcas")
		e.wantProblems(policyFile, typo)
		if link := string(e.diagnostics(policyFile)[0].CodeDescription.Href); strings.HasSuffix(link, "/unknown-field.md") != supported {
			t.Errorf("with support %v the link is %q", supported, link)
		}
	}
}
