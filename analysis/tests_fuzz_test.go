package analysis_test

import (
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

const admissionHeader = "apiVersion: preadmit/v1\nkind: AdmissionTest\n"

// soundTestFiles run, in the folder of fuzzWorkspace, and between them use most of each format.
var soundTestFiles = []string{
	admissionHeader + `policies: [limit.yaml]
cluster: [{apiVersion: v1, kind: Namespace, metadata: {name: shop}}, "obj*.yaml"]
defaults: {user: {username: dev, groups: [a], extra: {b: [c]}}, namespace: shop}
cases:
  - &first
    name: a
    object: &web {from: objects.yaml, kind: Deployment, name: web, patch: {spec: {replicas: 1}}}
    expect: # a comment
      code: 403
      by: {policy: limit}
      contains: {spec: {paused: [true]}}
      absent: [/spec]
      object: {from: *web, patch: [{op: move, from: /spec/replicas, path: /spec/minReadySeconds}]}
      changed: [/spec]
      idempotent: true
  - {<<: *first, name: b, operation: UPDATE, oldObject: *web, expect: {message: [a], warnings: [b], auditAnnotations: {c: d}}}
  - {name: c, subresource: scale, parent: *web, object: {apiVersion: autoscaling/v1, kind: Scale, spec: {replicas: 2}},
     cluster: [{chart: a, values: {b: c}}]}
`,
	`policies: [limit.yaml]
resources: [objects.yaml]
vapTestSuites:
  - policy: limit
    tests:
      - {object: {kind: Deployment, name: web}, userInfo: {name: a, groups: [b]}, param: {name: c}, expect: deny, deniedMessage: other}
      - {oldObject: {group: apps, kind: Deployment, name: web}, expect: mutate, expectObject: {kind: Deployment, name: web}}
`,
	`apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  metadata: {name: a}
  spec:
    workload: {manifests: [{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}]}
    manifestConfigs:
      - resourceIdentifier: {group: apps, resource: deployments, name: web}
        conditionRules: [{condition: Big, type: CEL, celExpressions: [object.spec.replicas > 5]}]
cases:
  - {name: a, object: {from: objects.yaml, name: web}, expect: {Big: {status: "False"}, Other: null}}
`,
}

// fuzzWorkspace is confined, so that no path in a made-up test file leads out of it.
func fuzzWorkspace(t testing.TB) (snapshot *analysis.Snapshot, testPath string) {
	dir := testenv.Folder(t, map[string]string{
		"limit.yaml": limitPolicy,
		"objects.yaml": "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 6}}\n---\n" +
			"{apiVersion: v1, kind: ServiceAccount, metadata: {name: robot}}",
	})
	return analysis.Open(analysis.Options{Roots: []string{dir}, Confine: true}), filepath.Join(dir, "limit.test.yaml")
}

func FuzzTestFile(f *testing.F) {
	for _, text := range soundTestFiles {
		f.Add(text)
	}
	for _, rest := range []string{
		"", "cases:", "cases: [1, null, []]", "cases: [{name: [", "policies: ['', {}, {chart: 1}]\ncases: [{name: a}]",
		"cases: [{name: a, object: {from: {from: {}}}, expect: allow}]",
		"cases: [{name: a, object: {from: objects.yaml, name: web, patch: [{op: test, path: /a/b, value: null}]}, expect: allow}]",
		"cases: [{name: a, object: {from: objects.yaml, name: web, patch: [{op: replace, path: '', value: null}]}, expect: allow}]",
	} {
		f.Add(admissionHeader + rest)
	}
	snapshot, path := fuzzWorkspace(f)
	f.Fuzz(func(t *testing.T, text string) { checkAnyTestFile(t, snapshot, path, text) })
}

func TestAnyValueAnywhereInATestFile(t *testing.T) {
	testenv.Sweep(t)
	snapshot, path := fuzzWorkspace(t)
	values := []string{"null", "1", "''", "[]", "{}", "[null]", "{a: b}", "x", "true"}
	random := rand.New(rand.NewPCG(5, 6))
	for _, text := range soundTestFiles {
		runs, err := snapshot.WithOverlay(path, text).RunTests(t.Context(), []string{path}, analysis.TestOptions{})
		if err != nil || runs[0].Results[0].Status != analysis.TestFailed {
			t.Fatalf("the first case should run and fail, but: %v, %+v", err, runs[0].Results[0].Failures)
		}
		source.NewFile(path, text).Documents()[0].Root.Walk(func(node *source.Node) bool {
			for _, i := range random.Perm(len(values))[:2] {
				checkAnyTestFile(t, snapshot, path, analysis.Apply(text, []analysis.Edit{{Span: node.Span, Text: values[i]}}))
			}
			_, aliased := node.Alias()
			return !aliased
		})
	}
}

// checkAnyTestFile holds for any text: nothing panics, a file with no cases has a problem, a case that does not pass
// says why at a place in the file, and accepting the results leaves the same cases.
func checkAnyTestFile(t *testing.T, snapshot *analysis.Snapshot, path, text string) {
	t.Helper()
	snapshot = snapshot.WithOverlay(path, text)
	runs, err := snapshot.RunTests(t.Context(), []string{path}, analysis.TestOptions{Coverage: true})
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	if _, err := snapshot.TestDiagnostics(t.Context(), runs); err != nil {
		t.Fatal(err)
	}
	for _, run := range runs {
		if len(run.Cases)+len(run.Problems) == 0 {
			t.Errorf("no case and no problem in:\n%s", text)
		}
		for _, result := range run.Results {
			if (result.Status == analysis.TestPassed) != (len(result.Failures) == 0) ||
				slices.ContainsFunc(result.Failures, func(failure analysis.TestFailure) bool {
					return failure.Location.File == nil || failure.Location.File.Path != path ||
						strings.Contains(failure.Message, "bug in preadmit")
				}) {
				t.Errorf("%s with %v in:\n%s", result.Status, result.Failures, text)
			}
		}
		edits, _, _ := run.Accept()
		accepted := analysis.Apply(text, edits)
		if after, err := snapshot.WithOverlay(path, accepted).Tests(t.Context(), path); err != nil ||
			after == nil || len(after.Cases) != len(run.Cases) {
			t.Errorf("accepting turns:\n%s\ninto:\n%s", text, accepted)
		}
	}
}
