package admission_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

// The files stand alone. Each case also runs a few times more, traced, and must give the same answer.
func TestFiles(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.test.yaml")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			loaded := suite.Environment{Formats: []suite.Format{suite.AdmissionFormat()}}.Load(source.NewFile(path, string(text)))[0]
			results, err := loaded.Run(t.Context(), loaded.Cases, suite.Options{})
			if err != nil || len(results) == 0 {
				t.Fatalf("%d results, %v, %v", len(results), err, loaded.Problems)
			}
			for _, result := range results {
				for _, failure := range result.Failures {
					t.Errorf("%s: %s: %s", failure.Location, result.Case.Name, failure.Message)
				}
				if result.Trial == nil {
					continue
				}
				for range 5 {
					trace, err := result.Trial.Cluster.Trace(t.Context(), result.Trial.Request)
					if err != nil {
						t.Fatal(err)
					}
					if diff := cmp.Diff(result.Trial.Result.Answer, trace.Result.Answer); diff != "" {
						t.Fatalf("%s: the answer changed:\n%s", result.Case.Name, diff)
					}
				}
			}
		})
	}
}
