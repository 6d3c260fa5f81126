package ocm

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/explain"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
)

const stepsTest = `
apiVersion: preadmit/v1
kind: ConditionTest
work:
  apiVersion: work.open-cluster-management.io/v1
  kind: ManifestWork
  spec:
    manifestConfigs:
      - resourceIdentifier: {resource: pods, name: a}
        conditionRules:
          - {condition: Complete, type: WellKnownConditions}
          - {condition: Ready, type: CEL, celExpressions: [has(object.status), "object.status.phase == 'Running'", "object.never"]}
          - {condition: Broken, type: CEL, celExpressions: ["1 +"]}
          - {condition: Text, type: CEL, celExpressions: [object.kind]}
          - {condition: Literal, type: CEL, celExpressions: ["object.kind.matches('(')"]}
cases:
  - name: pending
    object: {apiVersion: v1, kind: Pod, metadata: {name: a}, status: {phase: Pending}}
    expect: {Complete: true, Ready: true, Broken: true, Text: true, Literal: true}
`

func TestACaseHasTheValuesOfWhatRan(t *testing.T) {
	loaded := suite.Environment{Formats: []suite.Format{Format()}}.Load(source.NewFile("a.test.yaml", stepsTest))[0]
	results, err := loaded.Run(t.Context(), loaded.Cases, suite.Options{})
	if err != nil || results[0].Status != suite.Fail {
		t.Fatalf("%+v: %v", results, err)
	}
	var got []string
	for _, value := range explain.Values(&admission.Trace{Rules: results[0].Steps(t.Context())}) {
		got = append(got, fmt.Sprint(value.Location.Text(), " is ", value.Text))
	}
	want := []string{
		"has(object.status) is true", `object.status.phase is "Pending"`, "object.status.phase == 'Running' is false",
		`object.kind is "Pod"`,
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	_, reasons, _ := strings.Cut(results[0].Why[1].Message, "\n")
	if want := `  object.status.phase ("Pending") == 'Running' is false`; reasons != want {
		t.Errorf("the reasons are %q, want %q", reasons, want)
	}
}
