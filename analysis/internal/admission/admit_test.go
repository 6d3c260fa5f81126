package admission_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/cel-go/common/types"
	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/internal/testenv"
)

// The files stand alone. Each case also runs a few times more, traced, and must give the same answer.
func TestFiles(t *testing.T) {
	paths := testenv.Glob(t, "testdata/*.test.yaml")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for _, result := range run(t, path) {
				for _, failure := range result.Failures {
					t.Errorf("%s: %s: %s", failure.Location, result.Case.Name, failure.Message)
				}
				for range 5 {
					checkTrace(t, result)
				}
			}
		})
	}
}

// The commands' tests check these verdicts. Here every expression in them is traced and explained.
func TestTracesOfTheCorpora(t *testing.T) {
	for _, dir := range []string{
		testenv.Root("testdata", "conformance", "admission"), testenv.Corpus(t, "kubescape"), testenv.Corpus(t, "openshift"),
	} {
		for _, path := range testenv.Files(t, dir, ".test.yaml") {
			t.Run(filepath.Base(path), func(t *testing.T) {
				t.Parallel()
				for _, result := range run(t, path) {
					checkTrace(t, result)
				}
			})
		}
	}
}

// disk is a world in which tests name single files.
type disk struct{ suite.World }

func (disk) Read(path string) (*source.File, error) {
	text, err := os.ReadFile(path)
	return source.NewFile(path, string(text)), err
}

func run(t *testing.T, path string) []suite.Result {
	t.Helper()
	file, err := disk{}.Read(path)
	if err != nil {
		t.Fatal(err)
	}
	loaded := suite.Environment{World: disk{}, Formats: []suite.Format{suite.AdmissionFormat()}}.Load(file)[0]
	results, err := loaded.Run(t.Context(), loaded.Cases, suite.Options{})
	if err != nil || len(results) == 0 {
		t.Fatalf("%d results, %v, %v", len(results), err, loaded.Problems)
	}
	return results
}

func checkTrace(t *testing.T, result suite.Result) {
	t.Helper()
	name := result.Case.Name
	if result.Exchange == nil {
		t.Fatalf("%s did not run: %v", name, result.Failures)
	}
	trace, err := result.Exchange.Cluster.Trace(t.Context(), result.Exchange.Request)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(result.Exchange.Result.Answer, trace.Result.Answer); diff != "" {
		t.Errorf("%s: the answer changed:\n%s", name, diff)
	}
	evaluations := slices.Clone(trace.Rules)
	for _, visit := range trace.Visits {
		evaluations = append(evaluations, visit.Evaluations...)
	}
	for _, e := range evaluations {
		if _, isBool := e.Value.(types.Bool); isBool && e.Steps.Computed(e.Root) != e.Value {
			t.Errorf("%s: %s is %v, and %v in its trace", name, e.Text, e.Value, e.Steps.Computed(e.Root))
		}
	}
	// Our walk of a CRD's rules must break the same ones as the server's.
	var ours, theirs []string
	for _, e := range trace.Rules {
		if e.Broken() && (e.Err != nil) == (trace.Result.Outcome == admission.Error) {
			ours = append(ours, e.Node.Path())
		}
	}
	for _, cause := range trace.Result.Causes {
		if trace.Definition != nil && cause.Rule != nil && cause.Rule.Name == "rule" {
			theirs = append(theirs, cause.Rule.Path())
		}
	}
	if diff := cmp.Diff(slices.Compact(slices.Sorted(slices.Values(theirs))),
		slices.Compact(slices.Sorted(slices.Values(ours)))); diff != "" {
		t.Errorf("%s: the broken rules differ (-server +trace):\n%s", name, diff)
	}
	if len(explain.Why(trace)) == 0 && len(trace.Result.Causes) > 0 {
		t.Errorf("%s: %s is not explained", name, trace.Result.Outcome)
	}
	for _, value := range explain.Values(trace) {
		if value.Text == "" || value.Location.Span.End <= value.Location.Span.Start {
			t.Errorf("%s: the value %+v cannot be shown", name, value)
		}
	}
}
