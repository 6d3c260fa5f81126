package flow

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// TestReuseChangesNoResult edits one part of a policy at a time, as an author would.
func TestReuseChangesNoResult(t *testing.T) {
	resources := []string{"deployments", "deployments, daemonsets", "statefulsets"}
	conditions := []string{"true", "has(object.spec.template.spec.volumes)"}
	variables := []string{"object.spec.template.spec", "object.spec.template", "object.spec.tmplate.spec"}
	rules := []string{
		"object.metadata.name != 'a'", "object.metadata.name != 'b'", "has(object.metadata.labels)", "!has(variables.pod.hostPID)",
		"variables.pod.containers.all(c, c.image != '')", "object.metadata.nmae != ''", "object.spec.replicas > 1",
		"size(object.spec.template.spec.volumes) > 0", "object.kind != 'CronJob' || has(object.spec.jobTemplate)",
		"object.kind == 'Deployment' || has(object.spec.suspend)", "1 +",
	}
	r := rand.New(rand.NewPCG(1, 1))
	choices, recalled := make([]int, 10), 0
	for range 600 {
		choices[r.IntN(len(choices))] = r.IntN(1 + r.IntN(len(rules)))
		text := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [CREATE], resources: [%s]}]}
  matchConditions: [{name: c, expression: %q}]
  variables: [{name: pod, expression: %q}]
  validations:
`, resources[choices[0]%3], conditions[choices[1]%2], variables[choices[2]%3])
		for _, choice := range choices[3:] {
			text += fmt.Sprintf("    - {expression: %q, messageExpression: \"'no: ' + object.metadata.name\"}\n", rules[choice])
		}
		in := Input{Expressions: policy.Compile(policy.Sites(source.NewFile("p.yaml", text).Documents()[0]), 0)}
		describe := func(result *Result) (lines []string) {
			for i, e := range result.Expressions {
				for _, f := range e.Findings {
					lines = append(lines, fmt.Sprint(i, f.Problem, f.Node.Span, f.Certain, f.Subjects, f.Example))
				}
				for _, read := range e.Reads {
					lines = append(lines, fmt.Sprint(i, read.Path, read.Subject, read.Subject.Entry.Doc.File.Text == text))
				}
				if e.Root != nil {
					lines = append(lines, fmt.Sprint(i, e.Info(e.Root).Types))
					if subjects := e.Info(e.Root).Subjects; len(subjects) > 0 && subjects[0].Entry != nil && subjects[0].Entry.Doc.File.Text != text {
						recalled++
					}
				}
			}
			return lines
		}
		want := describe(Analyze(t.Context(), in))
		in.Reuse = true
		if diff := cmp.Diff(want, describe(Analyze(t.Context(), in))); diff != "" {
			t.Fatalf("%s\n(-fresh +reused)\n%s", text, diff)
		}
	}
	if recalled == 0 {
		t.Error("nothing was reused")
	}
}
