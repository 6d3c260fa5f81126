package flow

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestAPolicyInPartsHasTheFindingsOfTheWhole(t *testing.T) {
	random, excused := rand.New(rand.NewPCG(13, 14)), 0
	for round := range testenv.Rounds(60, 1500) {
		text := fmt.Sprintf(`apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  failurePolicy: %s
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  variables: [{name: a, expression: %q}, {name: b, expression: %q}, {name: job, expression: object.spec.jobTemplate}]
  validations:
`, []string{"Fail", "Ignore"}[round%2], randomCondition(random, 1), "variables.a || "+randomCondition(random, 1))
		for range 6 {
			lead := []string{
				"true && ", "true && ", "variables.a && ", "variables.b || ", "(object.kind != 'CronJob' || has(variables.job.spec)) && ",
			}
			text += fmt.Sprintf("    - expression: %q\n", lead[random.IntN(len(lead))]+randomCondition(random, 2))
		}
		doc := source.NewFile("p.yaml", text).Documents()[0]
		findings := func(size int) (found []string) {
			limits := defaultBudget
			limits.part = size
			in := Input{World: lookup.Alone(doc.File), Expressions: policy.Compile(testHosts.Sites(doc), 0), budget: limits}
			for i, e := range Analyze(t.Context(), in).Expressions {
				for _, f := range e.Findings {
					if found = append(found, fmt.Sprint(i, f.Node.Span, f.Problem, f.Excuse != NoExcuse)); f.RefusedBy != nil {
						excused++
					}
				}
			}
			return found
		}
		if got, want := findings(1+round%3), findings(6); !slices.Equal(got, want) {
			t.Errorf("%s\ngot %v, want %v", text, got, want)
		}
	}
	if excused == 0 {
		t.Error("no rule excused another")
	}
}
