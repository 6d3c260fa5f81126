package lsp

import (
	"os"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

func TestTheSuitesOfEnginesRunOnSaveAndOnRequest(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ example, policy, suite, rule, weakened, failure string }{
		{"kyverno", "registries.yaml", ".kyverno-test/kyverno-test.yaml", "== 0", "== 0 || object.kind != 'Pod'", "nightly"},
		{"gatekeeper", "template.yaml", "suite.yaml", "<= variables.params.max", "<= variables.params.max + 9", "six replicas"},
	} {
		t.Run(c.example, func(t *testing.T) {
			t.Parallel()
			root := testenv.Folder(t, nil)
			check(t, os.CopyFS(root, os.DirFS(testenv.Root("examples", c.example))))
			e := connect(t, root)
			experimental := object{"preadmit": object{"notifications": true}}
			e.initialize(object{"capabilities": object{"textDocument": usualDocuments, "experimental": experimental}})
			e.wantMessage(methodDidRunTests, c.suite)
			suite := object{"tests": []selection{{URI: e.uri(c.suite)}}}
			if got := statuses(e.runTests(suite)); got == "" || strings.Trim(strings.ReplaceAll(got, "pass", ""), " ") != "" {
				t.Errorf("at first the suite gives %q", got)
			}

			e.open(c.policy)
			e.replace(c.policy, c.rule, c.weakened)
			e.save(c.policy)
			e.wantProblems(c.suite, "test-failed: "+c.failure)
			if related := e.diagnostics(c.suite)[0].RelatedInformation; len(related) == 0 || related[0].Location.URI != e.uri(c.policy) {
				t.Errorf("the failure links to %v", related)
			}
		})
	}
}
