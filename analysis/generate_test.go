package analysis

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/txtar"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/coverage"
	"github.com/preadmit/preadmit/analysis/internal/mutant"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

// validatingPolicy completes the short form of testdata/generate.txtar.
func validatingPolicy(text string) string {
	if strings.HasPrefix(text, "apiVersion:") {
		return text
	}
	resource, spec, _ := strings.Cut(text, "\n")
	operations := "CREATE"
	if strings.Contains(spec, "DELETE") {
		operations = "CREATE, UPDATE, DELETE"
	}
	return fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: p}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["", apps], apiVersions: [v1], operations: [%s], resources: [%s]}]
  %s`, operations, resource, strings.ReplaceAll(spec, "\n", "\n  "))
}

// generatedTest writes the tests of a file into a snapshot, and runs them. All must pass, on valid objects.
func generatedTest(t *testing.T, s *Snapshot, path, output string) (_ *Snapshot, _ *TestRun, met, total int) {
	t.Helper()
	testPath, text, err := s.Scaffold(t.Context(), path, output)
	if err != nil {
		t.Fatal(err)
	}
	s = s.WithOverlay(testPath, text)
	runs, err := s.RunTests(t.Context(), []string{testPath}, TestOptions{Coverage: true})
	if err != nil {
		t.Fatal(err)
	}
	for _, result := range runs[0].Results {
		if result.Status != TestPassed {
			t.Fatalf("%s: %q: %+v", path, result.Name, result.Failures[0].Message)
		}
		x := result.result.Exchange
		if trace, err := x.Cluster.Examine(t.Context(), x.Request); err != nil || len(trace.Invalid) > 0 {
			t.Errorf("%s: %q is not valid: %v, %+v", path, result.Name, err, trace)
		}
	}
	covered, err := s.Coverage(t.Context(), runs)
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range covered {
		m, n := p.Score()
		met, total = met+m, total+n
	}
	return s, runs[0], met, total
}

func TestGeneratedTestsLackNothing(t *testing.T) {
	for _, file := range txtar.Parse([]byte(testenv.Read(t, "testdata/generate.txtar"))).Files {
		t.Run(file.Name, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Folder(t, map[string]string{"p.yaml": validatingPolicy(string(file.Data))})
			path, empty := filepath.Join(dir, "p.yaml"), Open(Options{Roots: []string{dir}})
			s, run, met, total := generatedTest(t, empty, path, "")
			text := run.Label.File.Text
			if met < total || total == 0 {
				t.Errorf("coverage is %d of %d:\n%s", met, total, text)
			}
			if _, again, _ := empty.Scaffold(t.Context(), path, ""); again != text {
				t.Errorf("a second run wrote other tests:\n%s\n%s", text, again)
			}
			report, err := s.Mutate(t.Context(), []*TestRun{run}, []string{dir}, nil)
			if err != nil {
				t.Fatal(err)
			}
			for _, survivor := range report.Survivors {
				t.Errorf("%s: no case fails if %s", survivor.Location, survivor.Change)
			}
			if report.Killed < 4*len(report.Unshown) || report.Killed == 0 {
				t.Errorf("%d faults were noticed, and for %d no request was found:\n%s", report.Killed, len(report.Unshown), text)
			}
		})
	}
}

func TestGeneratedTestsCoverTheCorpus(t *testing.T) {
	testenv.Sweep(t)
	for _, folder := range []string{"kubescape", "openshift"} {
		t.Run(folder, func(t *testing.T) {
			t.Parallel()
			dir := testenv.Corpus(t, folder)
			tests := testenv.Glob(t, filepath.Join(dir, "*.test.yaml"))
			s, met, total := Open(Options{Roots: []string{dir}}), 0, 0
			for _, test := range tests {
				_, _, m, n := generatedTest(t, s, strings.TrimSuffix(test, ".test.yaml")+".yaml", filepath.Join(dir, "generated.yaml"))
				met, total = met+m, total+n
			}
			t.Logf("%d of %d goals in %d files", met, total, len(tests))
			if total == 0 || met*100 < total*95 {
				t.Errorf("coverage is %d of %d", met, total)
			}
		})
	}
}

func TestEveryMutantParses(t *testing.T) {
	count := 0
	for _, file := range txtar.Parse([]byte(testenv.Read(t, "testdata/generate.txtar"))).Files {
		for _, e := range coverage.Expressions(source.NewFile("p.yaml", validatingPolicy(string(file.Data))).Documents()[0]) {
			for _, m := range mutant.Of(e) {
				if count++; m.Text(e) == e.Text || policy.Compile([]*policy.Site{e.WithText(m.Text(e))}, 0)[0].Root == nil {
					t.Errorf("%s: %s", m.Change, m.Text(e))
				}
			}
		}
	}
	if count < 200 {
		t.Errorf("there are only %d mutants", count)
	}
}

// The claim is that no valid request meets a goal that coverage leaves out.
func TestNoValidRequestGoesAWayThatIsExcluded(t *testing.T) {
	const definition = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: ks.example.com}, spec: {
  group: example.com, scope: Cluster, names: {kind: K, plural: ks}, versions: [{name: v1, served: true, storage: true, schema: {
  openAPIV3Schema: {type: object, properties: {spec: {type: object, x-kubernetes-validations: [{rule: "%s"}], properties: {
    count: {type: integer, minimum: 1, maximum: 3}, text: {type: string, minLength: 1, maxLength: 9}}}}}}}]}}`
	for name, domain := range map[string]struct {
		subject, object string
		tests           []string
		fields          [][]string
	}{
		"built-in": {
			validatingPolicy("pods\nvalidations: [{expression: \"%s\"}]"),
			"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {%s containers: [{name: a, image: a}]}}",
			[]string{
				"has(object.spec.hostPID)", "object.spec.hostPID", "object.spec.?hostUsers.orValue(true)", "object.spec.hostname == ''",
				"has(object.spec.hostname)", "size(object.spec.volumes) == 0", "has(object.spec.ephemeralContainers)",
				"object.spec.volumes.all(v, has(v.hostPath))", "object.spec.priority == 0",
			},
			[][]string{
				{"hostPID: true", "hostPID: false"}, {"hostUsers: true", "hostUsers: false"}, {"hostname: ''", "hostname: a"},
				{"volumes: []", "volumes: [{name: a}]"}, {"ephemeralContainers: [{name: b, image: b}]"}, {"priority: 0", "priority: 1"},
			},
		},
		"custom": {
			definition, "{apiVersion: example.com/v1, kind: K, metadata: {name: a}, spec: {%s}}",
			[]string{
				"has(self.count)", "self.count < 1", "self.count <= 1", "self.count > 3", "self.count >= 3", "self.count == 0",
				"self.count == 3", "self.text == ''", "size(self.text) > 0", "size(self.text) > 1",
			},
			[][]string{{"count: 0", "count: 1", "count: 2", "count: 3", "count: 4"}, {"text: ''", "text: a", "text: aa"}},
		},
	} {
		random, excluded := rand.New(rand.NewPCG(1, 2)), 0
		var condition func(depth int) string
		condition = func(depth int) string {
			if depth == 0 {
				return domain.tests[random.IntN(len(domain.tests))]
			}
			form := []string{"(%s && %s)", "(%s || %s)", "(!(%s) || %s)"}[random.IntN(3)]
			return fmt.Sprintf(form, condition(depth-1), condition(random.IntN(depth)))
		}
		for range testenv.Rounds(15, 80) {
			doc := source.NewFile("p.yaml", fmt.Sprintf(domain.subject, condition(2))).Documents()[0]
			cluster, err := admission.NewCluster([]admission.Object{{Value: doc.Value(), Origin: doc.Root, UnderTest: true}}, "")
			if err != nil {
				t.Fatal(err)
			}
			e, prover := coverage.Expressions(doc)[0], &coverage.Prover{}
			for range 30 {
				fields := ""
				for _, choices := range domain.fields {
					if i := random.IntN(len(choices) + 1); i < len(choices) {
						fields += choices[i] + ", "
					}
				}
				object := source.NewFile("o.yaml", fmt.Sprintf(domain.object, fields)).Documents()[0].Value()
				trace, err := cluster.Examine(t.Context(), admission.Request{Object: object})
				if err != nil {
					t.Fatal(err)
				}
				for _, way := range coverage.Ways(e) {
					if len(trace.Invalid) > 0 || !prover.Excludes(e, way, trace.Definitions) {
						continue
					}
					if excluded++; coverage.Of(trace, coverage.Checks{Violations: true}, nil).Meets(e, way) {
						t.Fatalf("in %s, {%s} makes %s %t", e.Text, fields, e.Text[way.Node.Span.Start:way.Node.Span.End], way.Outcome)
					}
				}
			}
		}
		if excluded < 100 {
			t.Errorf("%s: only %d claims were tried", name, excluded)
		}
	}
}
