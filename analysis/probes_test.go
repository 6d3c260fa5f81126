package analysis

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/internal/testenv"
)

// A probeCase is a file of testdata/probes, whose README has the format.
type probeCase struct {
	text  string
	wants []probeWant
	// server is that of the test in which its examples run.
	server string
	// isAdmitted is set if they are not refused.
	isAdmitted bool
}

type probeWant struct {
	line        int
	kind, words string
}

const (
	policyStart = `apiVersion: admissionregistration.k8s.io/v1
kind: %sAdmissionPolicy
metadata: {name: example}
spec:
%s  matchConstraints:
    resourceRules:
      - {apiGroups: [%s], apiVersions: ["*"], resources: [%s], operations: [%s]}
`
	bindingStart = `---
apiVersion: admissionregistration.k8s.io/v1
kind: %sAdmissionPolicyBinding
metadata: {name: %s}
spec:
  policyName: example
`
)

func readProbeCase(data string) (c probeCase) {
	family := ""
	for line := range strings.Lines(data) {
		switch words := append(strings.Fields(line), ""); words[0] {
		case "#validating":
			family, line = "Validating", fmt.Sprintf(policyStart, "Validating", "", words[1], words[2], words[3])
		case "#mutating":
			family, line = "Mutating", fmt.Sprintf(policyStart, "Mutating", "  reinvocationPolicy: Never\n", words[1], words[2], words[3])
		case "#binding":
			if line = fmt.Sprintf(bindingStart, family, fmt.Sprint("binding-", len(c.text))); words[1] != "" {
				line += "  validationActions: [" + words[1] + "]\n"
			}
		case "#server":
			c.server, line = words[1], ""
		case "#admitted":
			c.isAdmitted, line = true, ""
		case "#!":
			want := probeWant{strings.Count(c.text, "\n"), words[1] + " " + words[2], strings.TrimSpace(strings.Join(words[3:], " "))}
			c.wants, line = append(c.wants, want), ""
		}
		c.text += line
	}
	return c
}

func lintProbed(t *testing.T, s *Snapshot, path string, withExamples bool) []Finding {
	t.Helper()
	report, err := s.LintPaths(t.Context(), []string{path}, LintOptions{NoTests: true, Examples: withExamples})
	if err != nil {
		t.Fatal(err)
	}
	return slices.DeleteFunc(report.Findings, func(f Finding) bool {
		return !diag.NeedsProbes(f.Code) && f.Code != diag.UnusedIgnore && !isGrave(f.Diagnostic)
	})
}

func TestProbes(t *testing.T) {
	for _, path := range testenv.Glob(t, "testdata/probes/*.txtar") {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for _, file := range archive.Files {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar")+"/"+file.Name, func(t *testing.T) {
				t.Parallel()
				readProbeCase(string(file.Data)).run(t)
			})
		}
	}
}

func (c probeCase) run(t *testing.T) {
	folder := testenv.Folder(t, map[string]string{"policy.yaml": c.text})
	s, path := Open(Options{Roots: []string{folder}}), filepath.Join(folder, "policy.yaml")
	for _, f := range lintProbed(t, s, path, true) {
		line, _ := linesOf(f.Diagnostic)
		i := slices.IndexFunc(c.wants, func(w probeWant) bool {
			return w.line == line && w.kind == fmt.Sprint(f.Severity, " ", f.Code) && strings.Contains(f.Message, w.words)
		})
		if i < 0 {
			t.Errorf("surplus: %s", reportLine(f.Diagnostic))
			continue
		}
		if c.wants = slices.Delete(c.wants, i, i+1); !diag.NeedsProbes(f.Code) || !CanShow(f.Diagnostic) {
			continue
		}
		if c.checkExample(t, s, f); testing.Short() {
			continue
		}
		c.checkAddedCase(t, s, f)
		for _, fix := range f.Fixes {
			for _, left := range lintProbed(t, s.WithOverlay(path, Apply(c.text, fix.Edits)), path, false) {
				if left.Message == f.Message || left.Severity == Error {
					t.Errorf("%q leaves %s", fix.Title, reportLine(left.Diagnostic))
				}
			}
		}
	}
	for _, w := range c.wants {
		t.Errorf("missing at line %d: %s %s", w.line, w.kind, w.words)
	}
}

// checkExample runs a finding's example as `lint --examples` gives it.
func (c probeCase) checkExample(t *testing.T, s *Snapshot, f Finding) {
	if f.Example == nil {
		t.Fatalf("no example: %s", reportLine(f.Diagnostic))
	}
	fields := map[string]any{"name": "example", "expect": map[string]any{"allowed": c.isAdmitted}}
	maps.Copy(fields, f.Example.Fields)
	test := map[string]any{
		"apiVersion": "preadmit/v1", "kind": "AdmissionTest", "policies": []string{"policy.yaml"}, "cases": []any{fields},
	}
	if c.server != "" {
		test["server"] = c.server
	}
	text, _ := json.Marshal(test)
	checkPasses(t, s, filepath.Join(filepath.Dir(f.Location.File.Path), "policy.test.yaml"), string(text))
}

func (probeCase) checkAddedCase(t *testing.T, s *Snapshot, f Finding) {
	added, err := s.ExampleCase(t.Context(), f.Diagnostic)
	if err != nil {
		t.Fatal(err)
	}
	checkPasses(t, s, added.Path, added.Text)
}

func checkPasses(t *testing.T, s *Snapshot, path, test string) {
	runs, err := s.WithOverlay(path, test).RunTests(t.Context(), []string{path}, TestOptions{})
	if err != nil || len(runs[0].Results) != 1 || runs[0].Results[0].Status != TestPassed {
		t.Errorf("%v: this does not pass:\n%s\n%+v", err, test, firstFailing(runs))
	}
}

var deleteGuard = readProbeCase(`#validating "" secrets DELETE
  validations:
    - expression: request.userInfo.username == 'keeper'
#binding Deny
`).text

func TestAProbedFindingGoesByTheSettingsAndTheBaseline(t *testing.T) {
	const entry = `version: 1
findings:
  - {file: policy.yaml, document: ValidatingAdmissionPolicy example, field: spec.validations.expression, code: lock-out,
     text: request.userInfo.username == 'keeper'}
`
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"plain":    {map[string]string{}, "warning lock-out"},
		"graver":   {map[string]string{".preadmit.yaml": "rules: {lock-out: error}"}, "error lock-out"},
		"off":      {map[string]string{".preadmit.yaml": "rules: {lock-out: 'off'}"}, ""},
		"recorded": {map[string]string{BaselineName: entry}, ""},
		"fixed": {map[string]string{BaselineName: entry, "policy.yaml": strings.Replace(deleteGuard, "DELETE", "CREATE", 1)},
			"hint unused-ignore"},
	} {
		files := map[string]string{"policy.yaml": deleteGuard}
		maps.Copy(files, c.files)
		var got []string
		for _, d := range lintAlone(t, files, "") {
			got = append(got, fmt.Sprint(d.Severity, " ", d.Code))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestBindingsPastTheLimitAreNotChecked(t *testing.T) {
	text := "#validating \"\" secrets DELETE\n  validations:\n    - expression: \"true\"\n"
	for i := range 17 {
		text += fmt.Sprintf("#binding Deny\n  matchResources: {namespaceSelector: {matchLabels: {team: t%d}}}\n", i)
	}
	found := lintAlone(t, map[string]string{"policy.yaml": readProbeCase(text).text}, "")
	if len(found) != 1 || found[0].Code != diag.NotChecked || !strings.Contains(found[0].Message, "more than 16") {
		t.Errorf("got %v", findings(found))
	}
}

func TestAPolicyIsProbedUnderTheNameThatKustomizeGivesIt(t *testing.T) {
	policy, binding, _ := strings.Cut(deleteGuard, "---\n")
	found := lintAlone(t, map[string]string{
		"policy.yaml":        policy,
		"binding.yaml":       strings.Replace(binding, "policyName: example", "policyName: shop-example", 1),
		"kustomization.yaml": "namePrefix: shop-\nresources: [policy.yaml, binding.yaml]\n",
	}, "")
	if len(found) != 1 || found[0].Code != diag.LockOut || filepath.Base(found[0].Related[0].Location.File.Path) != "binding.yaml" {
		t.Errorf("got %v", findings(found))
	}
}
