package analysis

import (
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/internal/testenv"
)

// The corpus has true faults: rules that read what a new object lacks, and expressions that are written as maps.
func TestOCMCorpus(t *testing.T) {
	example := func(name string) string {
		return testenv.Read(t, testenv.Corpus(t, "ocm", "examples", name+".yaml"))
	}
	inWork := func(fragment, name string) string {
		return "apiVersion: work.open-cluster-management.io/v1\nkind: ManifestWork\nspec:\n  workload:\n    manifests:\n" +
			"      - {apiVersion: example.com/v1, kind: MyCustomResource, metadata: {name: " + name + ", namespace: default}}\n  " +
			strings.ReplaceAll(example(fragment), "\n", "\n  ")
	}
	const lacksGeneration, wrapped = "unguarded-field observedGeneration", "invalid-document expression"
	for name, c := range map[string]struct {
		text string
		want []string
	}{
		"job":                {example("example-job"), nil},
		"job with cleanup":   {example("temp-job-with-cleanup"), nil},
		"replica set":        {example("mwrset"), []string{lacksGeneration, lacksGeneration}},
		"custom resource":    {inWork("fragment-custom-cel", "my-custom-resource"), []string{"unguarded-field status"}},
		"expression objects": {inWork("fragment-invalid-expression-objects", "my-resource"), []string{wrapped, wrapped}},
	} {
		var got []string
		for _, d := range lintAlone(t, map[string]string{"work.yaml": c.text}, "") {
			if isGrave(d) {
				got = append(got, string(d.Code)+" "+d.Location.Text())
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
