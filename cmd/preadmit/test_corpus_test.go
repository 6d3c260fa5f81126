package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

// testReport runs `preadmit test`, and gives its cases by status.
func testReport(t *testing.T, wantExit int, args ...string) map[string][]jsonCase {
	t.Helper()
	var out, errOut bytes.Buffer
	status := run(t.Context(), append([]string{"test", "--format", "json"}, args...), nil, &out, &errOut)
	var got jsonTestReport
	if err := json.Unmarshal(out.Bytes(), &got); err != nil {
		t.Fatalf("%v: %s", err, &errOut)
	}
	byStatus := map[string][]jsonCase{}
	for _, c := range got.Cases {
		byStatus[c.Status] = append(byStatus[c.Status], c)
		if c.Status != "pass" && wantExit == exitClean {
			t.Errorf("%s: %s: %s", c.Status, c.Name, strings.Join(c.Failures, "\n"))
		}
	}
	if status != wantExit {
		t.Errorf("exit status %d, want %d: %s", status, wantExit, &errOut)
	}
	return byStatus
}

func wantPasses(t *testing.T, path string, want int) {
	if got := len(testReport(t, exitClean, path)["pass"]); got != want {
		t.Errorf("%s: %d cases passed, want %d", path, got, want)
	}
}

func TestRecordedAnswersPass(t *testing.T) {
	wantPasses(t, testenv.Root("testdata", "conformance", "admission"), 152)
	wantPasses(t, testenv.Root("testdata", "conformance", "full"), 47)
	wantPasses(t, testenv.Root("testdata", "conformance", "outcomes.test.yaml"), 17)
}

func TestCorporaPass(t *testing.T) {
	wantPasses(t, testenv.Corpus(t, "kubescape"), 356)
	wantPasses(t, testenv.Corpus(t, "openshift"), 1272)
}

func TestExamplesPassAndLintClean(t *testing.T) {
	testenv.Sweep(t)
	testReport(t, exitClean, testenv.Root("examples"))
	var out bytes.Buffer
	if status := run(t.Context(), []string{"lint", "--strict", testenv.Root("examples")}, nil, &out, &out); status != exitClean {
		t.Errorf("exit status %d:\n%s", status, &out)
	}
}

func copyOfKubescape(t *testing.T) string {
	t.Helper()
	dir := testenv.Folder(t, nil)
	if err := os.CopyFS(dir, os.DirFS(testenv.Corpus(t, "kubescape"))); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestAFlippedExpectationFailsAlone(t *testing.T) {
	dir := copyOfKubescape(t)
	path := filepath.Join(dir, "C-0017.test.yaml")
	file := fileAt(t, path)
	flipped := file.Documents()[0].Root.At("cases", 1)
	allowed := flipped.At("expect", "allowed")
	testenv.Write(t, path, analysis.Apply(file.Text, allowed.Parent.SetField("allowed", allowed.Value() != true)))

	got := testReport(t, exitFindings, dir)
	if len(got["pass"]) != 355 || len(got["fail"]) != 1 || got["fail"][0].Name != flipped.Get("name").Text {
		t.Errorf("%d passed, and these failed: %+v", len(got["pass"]), got["fail"])
	}
}

func fileAt(t *testing.T, path string) *analysis.File {
	t.Helper()
	file, err := analysis.Open(analysis.Options{}).File(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestInitRunsOnEveryKubescapePolicy(t *testing.T) {
	dir := copyOfKubescape(t)
	policies := testenv.Glob(t, filepath.Join(dir, "C-????.yaml"))
	for _, policy := range policies {
		var out bytes.Buffer
		output := filepath.Join(dir, "new", filepath.Base(policy))
		if status := run(t.Context(), []string{"init", policy, "--output", output}, nil, &out, &out); status != exitClean {
			t.Errorf("exit status %d: %s", status, &out)
		}
	}
	reached := map[string]bool{}
	for _, c := range testReport(t, exitClean, filepath.Join(dir, "new"))["pass"] {
		if outcome := c.Actual.(map[string]any)["outcome"]; outcome == "allow" || outcome == "deny" {
			reached[c.File] = true
		}
	}
	if len(reached) != len(policies) {
		t.Errorf("%d of %d files have a case that the policy's rules decide", len(reached), len(policies))
	}
}

// gatewayVerdicts admits each object under a folder of the corpus, and tells for each file whether all of it got in.
func gatewayVerdicts(t *testing.T, folder string) map[string]bool {
	t.Helper()
	var cases []map[string]any
	var files []string
	for _, path := range testenv.Files(t, testenv.Corpus(t, "gateway-api", folder), "") {
		for _, doc := range fileAt(t, path).Documents() {
			cases = append(cases, map[string]any{
				"name": fmt.Sprint(len(cases), " ", path), "object": doc.Value(), "expect": map[string]any{"allowed": true},
			})
			files = append(files, path)
		}
	}
	text, err := json.Marshal(map[string]any{
		"apiVersion": "preadmit/v1", "kind": "AdmissionTest", "cases": cases,
		"policies": []string{testenv.Corpus(t, "gateway-api", "crds")},
	})
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "gateway.json")
	runs, err := analysis.Open(analysis.Options{}).WithOverlay(path, string(text)).
		RunTests(t.Context(), []string{path}, analysis.TestOptions{})
	if err != nil {
		t.Fatal(err)
	}
	admitted := map[string]bool{}
	for i, result := range runs[0].Results {
		if result.Status == analysis.TestInvalid {
			t.Errorf("%s: %s", result.Name, result.Failures[0].Message)
		}
		earlier, seen := admitted[files[i]]
		admitted[files[i]] = (earlier || !seen) && result.Status == analysis.TestPassed
	}
	return admitted
}

func TestGatewayAPI(t *testing.T) {
	valid, invalid := gatewayVerdicts(t, "valid"), gatewayVerdicts(t, "invalid")
	if len(valid) == 0 || len(invalid) != 32 {
		t.Errorf("%d valid and %d invalid files", len(valid), len(invalid))
	}
	for path, admitted := range valid {
		if !admitted {
			t.Errorf("%s was refused", path)
		}
	}
	for path, admitted := range invalid {
		if admitted {
			t.Errorf("%s was admitted", path)
		}
	}
}

func TestKaptestCorpus(t *testing.T) {
	dir := testenv.Corpus(t, "kaptest")
	suites, err := filepath.Glob(filepath.Join(dir, "*", "kaptest.yaml"))
	if err != nil || len(suites) != 5 {
		t.Fatalf("%d suites: %v", len(suites), err)
	}
	if got := len(testReport(t, exitClean, suites...)["pass"]); got != 20 {
		t.Errorf("%d cases passed, want 20", got)
	}
	for name, cause := range map[string]string{
		"invalid-config.yaml":                                "is not a test file",
		"invalid-format.yaml":                                "invalid-format.yaml:1:",
		"invalid-policy-file-not-found.yaml":                 "not-exist.yaml is not found",
		"vap-custom-resources.test/invalid-no-obj.yaml":      `HTTPProxy "not-exist" is not found`,
		"vap-standard-resources.test/invalid-no-obj.yaml":    `Deployment "not-exist" is not found`,
		"vap-standard-resources.test/invalid-no-policy.yaml": `ValidatingAdmissionPolicy "not-exist" is not found`,
		"vap-with-namespaces.test/invalid-no-namespace.yaml": `Namespace "not-exist" is not found`,
		"vap-with-params.test/invalid-no-params.yaml":        `ConfigMap "not-exist" is not found`,
	} {
		var out bytes.Buffer
		if status := run(t.Context(), []string{"test", filepath.Join(dir, name)}, nil, &out, &out); status == exitClean ||
			!strings.Contains(out.String(), cause) {
			t.Errorf("%s: exit status %d, and want %q in:\n%s", name, status, cause, &out)
		}
	}
}

// Each case passes, with no warning, and fails once its one assertion is turned round.
func TestGatekeeperCorpus(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "gatekeeper")
	if err := os.CopyFS(dir, os.DirFS(testenv.Corpus(t, "gatekeeper"))); err != nil {
		t.Fatal(err)
	}
	const cases = 38
	if got := len(testReport(t, exitClean, dir)["pass"]); got != cases {
		t.Errorf("%d cases passed, want %d", got, cases)
	}
	var out bytes.Buffer
	status := run(t.Context(), []string{"lint", dir}, nil, &out, &out)
	if status != exitClean || strings.Contains(out.String(), "vacuous") {
		t.Errorf("lint ended with %d:\n%s", status, &out)
	}
	flip := strings.NewReplacer("violations: yes", "violations: no", "violations: no", "violations: yes")
	for _, path := range testenv.Glob(t, filepath.Join(dir, "library", "*", "*", "suite.yaml")) {
		testenv.Write(t, path, flip.Replace(testenv.Read(t, path)))
	}
	if got := len(testReport(t, exitFindings, dir)["fail"]); got != cases {
		t.Errorf("%d flipped cases failed, want %d", got, cases)
	}
}
