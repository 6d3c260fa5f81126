package analysis_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

const limitPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: limit}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  validations:
    - expression: object.spec.replicas <= 5
`

const limitTests = `apiVersion: preadmit/v1
kind: AdmissionTest
defaults: {object: web.yaml}
cases:
  - {name: right, expect: deny}
  - {name: wrong, expect: allow}
`

// limitWorkspace has a policy with one passing and one failing case.
type limitWorkspace struct {
	*analysis.Snapshot
	policy, tests, fixture string
}

func openLimitWorkspace(t *testing.T) limitWorkspace {
	t.Helper()
	dir := testenv.Folder(t, map[string]string{
		"limit.yaml":      limitPolicy,
		"limit.test.yaml": limitTests,
		"web.yaml":        "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6}}",
		"other.test.yaml": "apiVersion: preadmit/v1\nkind: AdmissionTest\npolicies: [{chart: chart}]\n" +
			"cases: [{name: a, object: pod.yaml, expect: skip}]",
	})
	snapshot := analysis.Open(analysis.Options{Roots: []string{dir}, Confine: true})
	return limitWorkspace{snapshot, filepath.Join(dir, "limit.yaml"), filepath.Join(dir, "limit.test.yaml"), filepath.Join(dir, "web.yaml")}
}

func (w limitWorkspace) run(t *testing.T, options analysis.TestOptions) *analysis.TestRun {
	t.Helper()
	runs, err := w.RunTests(t.Context(), []string{w.tests, w.policy}, options)
	if err != nil || len(runs) != 1 {
		t.Fatalf("%d runs: %v", len(runs), err)
	}
	return runs[0]
}

func (w limitWorkspace) diagnose(t *testing.T, run *analysis.TestRun) (found []analysis.Diagnostic, places string) {
	t.Helper()
	found, err := w.TestDiagnostics(t.Context(), []*analysis.TestRun{run})
	if err != nil {
		t.Fatal(err)
	}
	place := func(at analysis.Location) string {
		return fmt.Sprintf("%s:%d", filepath.Base(at.File.Path), at.File.Position(at.Span.Start).Line)
	}
	for _, d := range found {
		places += fmt.Sprintf("%s %s", d.Code, place(d.Location))
		if len(d.Related) > 0 {
			places += " -> " + place(d.Related[0].Location)
		}
		places += "; "
	}
	return found, places
}

func TestAFailureShowsOnTheCaseAndOnTheRule(t *testing.T) {
	w := openLimitWorkspace(t)
	run := w.run(t, analysis.TestOptions{})
	found, places := w.diagnose(t, run)
	if want := "test-failed limit.test.yaml:6 -> limit.yaml:8; test-failed limit.yaml:8 -> limit.test.yaml:6; "; places != want {
		t.Fatalf("got %s\nwant %s", places, want)
	}
	if got, want := analysis.Apply(limitTests, found[0].Fixes[0].Edits), strings.Replace(limitTests, "allow", "deny", 1); got != want {
		t.Errorf("the fix gives:\n%s", got)
	}

	w.Snapshot = w.WithOverlay(w.tests, "# typed\n"+limitTests).WithOverlay(w.policy, "\n\n"+limitPolicy)
	found, places = w.diagnose(t, run)
	if want := "test-failed limit.test.yaml:7 -> limit.yaml:10; test-failed limit.yaml:10 -> limit.test.yaml:7; "; places != want ||
		found[0].Fixes != nil {
		t.Errorf("after edits: %s with fixes %v\nwant %s and none", places, found[0].Fixes, want)
	}
}

func TestEachProblemIsReportedOnce(t *testing.T) {
	w := openLimitWorkspace(t)
	w.Snapshot = w.WithOverlay(w.tests, limitTests+"  - {name: misspelt, expct: deny}\n").
		WithOverlay(w.policy, limitPolicy+"    - expression: objet\n")
	static, err := w.Check(t.Context(), w.tests)
	if err != nil || len(static) != 1 || static[0].Code != "invalid-test" || static[0].Location.Text() != "expct" {
		t.Errorf("Check gives %+v, %v", static, err)
	}
	if _, places := w.diagnose(t, w.run(t, analysis.TestOptions{})); places != "invalid-test limit.test.yaml:2 -> limit.yaml:9; " {
		t.Errorf("running gives %s", places)
	}
}

func TestARunKnowsWhatItRead(t *testing.T) {
	w := openLimitWorkspace(t)
	run, dir := w.run(t, analysis.TestOptions{}), filepath.Dir(w.tests)
	if !run.Uses(w.fixture) || run.Uses(filepath.Join(dir, "pod.yaml")) {
		t.Error("Uses is wrong")
	}
	if run.Outdated(w.WithOverlay(filepath.Join(dir, "pod.yaml"), "a: b")) || !run.Outdated(w.WithOverlay(w.fixture, "a: b")) {
		t.Error("Outdated is wrong")
	}
	if want := []analysis.TestedPolicy{{Path: w.policy, Kind: "ValidatingAdmissionPolicy", Name: "limit"}}; !slices.Equal(run.Policies,
		want) {
		t.Errorf("the policies are %v", run.Policies)
	}
	for changed, want := range map[string]string{
		"web.yaml": "limit.test.yaml", "limit.test.yaml": "limit.test.yaml",
		"pod.yaml": "other.test.yaml", "chart/values.yaml": "other.test.yaml",
	} {
		got, err := w.TestsFor(t.Context(), filepath.Join(dir, changed))
		if err != nil || !slices.Equal(got, []string{filepath.Join(dir, want)}) {
			t.Errorf("TestsFor(%s) = %v, %v", changed, got, err)
		}
	}
}

func TestRunningOneCaseKeepsTheOtherResults(t *testing.T) {
	w := openLimitWorkspace(t)
	all := w.run(t, analysis.TestOptions{})
	w.Snapshot = w.WithOverlay(w.tests, strings.Replace(limitTests, "allow", "deny", 1))
	one := w.run(t, analysis.TestOptions{Match: func(_, name string) bool { return name == "wrong" }})
	merged := all.Merge(one)
	if len(one.Results) != 1 || len(merged.Results) != 2 || merged.Results[1].Status != analysis.TestPassed {
		t.Errorf("merged %+v", merged.Results)
	}
}

func TestAConfinedTestReadsNothingOutside(t *testing.T) {
	w := openLimitWorkspace(t)
	outside := filepath.Join(testenv.Folder(t, map[string]string{"web.yaml": testenv.Read(t, w.fixture)}), "web.yaml")
	w.Snapshot = w.WithOverlay(w.tests, strings.Replace(limitTests, "web.yaml", fmt.Sprintf("%q", outside), 1))
	if result := w.run(t, analysis.TestOptions{}).Results[0]; result.Status != analysis.TestInvalid {
		t.Errorf("got %+v", result)
	}
}
