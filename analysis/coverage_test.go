package analysis_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis"
	"github.com/preadmit/preadmit/internal/testenv"
)

const coveredPolicy = `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: web}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [deployments]}]
  validations:
    - expression: object.spec.replicas <= 5
    - expression: object.metadata.name != 'root'
`

func runCovered(t *testing.T, options analysis.TestOptions) (snapshot *analysis.Snapshot, policy string, runs []*analysis.TestRun) {
	t.Helper()
	dir := testenv.Folder(t, map[string]string{"p.yaml": coveredPolicy, "p.test.yaml": `apiVersion: preadmit/v1
kind: AdmissionTest
cases:
  - {name: few, object: &web {apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}, expect: allow}
  - {name: many, object: {from: *web, patch: {spec: {replicas: 6}}}, expect: deny}
`})
	snapshot = analysis.Open(analysis.Options{Roots: []string{dir}})
	runs, err := snapshot.RunTests(t.Context(), []string{filepath.Join(dir, "p.test.yaml")}, options)
	if err != nil {
		t.Fatal(err)
	}
	return snapshot, filepath.Join(dir, "p.yaml"), runs
}

func lineAndText(at analysis.Location) string {
	return fmt.Sprintf("%d: %s", at.File.Position(at.Span.Start).Line, at.File.Text[at.Span.Start:at.Span.End])
}

func TestUntestedRuleNeedsEveryCase(t *testing.T) {
	for name, test := range map[string]struct {
		options analysis.TestOptions
		want    []string
	}{
		"all cases":   {analysis.TestOptions{Coverage: true}, []string{"untested-rule 10: object.metadata.name != 'root'"}},
		"some cases":  {analysis.TestOptions{Coverage: true, Match: func(_, name string) bool { return name == "few" }}, nil},
		"no coverage": {analysis.TestOptions{}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			snapshot, policy, runs := runCovered(t, test.options)
			found, err := snapshot.WithOverlay(policy, "# moved down\n"+coveredPolicy).TestDiagnostics(t.Context(), runs)
			var got []string
			for _, d := range found {
				got = append(got, fmt.Sprint(d.Code, " ", lineAndText(d.Location)))
			}
			if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
				t.Errorf("%v\n%s", err, diff)
			}
		})
	}
}

func TestValuesFollowEditsAndLeaveWhatChanged(t *testing.T) {
	snapshot, policy, runs := runCovered(t, analysis.TestOptions{})
	edited := snapshot.WithOverlay(policy, "# moved down\n"+strings.Replace(coveredPolicy, "object.metadata.name != 'root'", "true", 1))
	values, err := edited.Values(t.Context(), runs[0].Results[1])
	var got []string
	for _, value := range values {
		got = append(got, fmt.Sprint(lineAndText(value.Location), " is ", value.Text))
	}
	want := []string{"9: object.spec.replicas is 6", "9: object.spec.replicas <= 5 is false"}
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}
