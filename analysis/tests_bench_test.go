package analysis_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

// BenchmarkThousandCases reads, loads and runs a test file of 1,000 inline Deployments.
func BenchmarkThousandCases(b *testing.B) {
	var tests strings.Builder
	tests.WriteString("apiVersion: preadmit/v1\nkind: AdmissionTest\ncases:\n")
	for i := range 1000 {
		fmt.Fprintf(&tests, `  - name: web-%[1]d
    object:
      apiVersion: apps/v1
      kind: Deployment
      metadata:
        name: web-%[1]d
        labels:
          team: shop
      spec:
        replicas: %[2]d
        selector:
          matchLabels:
            app: web-%[1]d
        template:
          metadata:
            labels:
              app: web-%[1]d
          spec:
            containers:
              - name: app
                image: registry.example.com/web-%[1]d:1.0
    expect: %[3]s
`, i, 5+i%2, []string{"allow", "deny"}[i%2])
	}
	path := filepath.Join(testenv.Folder(b, map[string]string{"limit.yaml": limitPolicy, "limit.test.yaml": tests.String()}),
		"limit.test.yaml")
	b.ReportAllocs()
	for b.Loop() {
		runs, err := analysis.Open(analysis.Options{}).RunTests(b.Context(), []string{path}, analysis.TestOptions{OmitObjects: true})
		if err != nil || runs[0].Results[999].Status != analysis.TestPassed {
			b.Fatal(err, runs)
		}
	}
}
