package flow

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/cel-go/common/types"

	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func analyzeText(t *testing.T, format string, args ...any) []*Expression {
	doc := source.NewFile("p.yaml", fmt.Sprintf(format, args...)).Documents()[0]
	return Analyze(t.Context(), Input{World: lookup.Alone(doc.File), Expressions: policy.Compile(testHosts.Sites(doc), 0)}).Expressions
}

func doesHarm(e *Expression) bool {
	return slices.ContainsFunc(e.Findings, func(f *Finding) bool { return f.Excuse == NoExcuse })
}

// A failing validation is excused exactly if the one before it is false of each Pod on which it fails.
func TestAnEarlierRefusalAgreesWithEvaluation(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	excused := 0
	for range 400 {
		rules := analyzeText(t, `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations: [{expression: %q}, {expression: %q}]
`, "true && "+randomCondition(random, 1), "true && "+randomCondition(random, 2))
		first, second := resultsOn(t, rules[0]), resultsOn(t, rules[1])
		harms := false
		for i := range second {
			harms = harms || types.IsError(second[i]) && first[i] != types.False
		}
		if harms != doesHarm(rules[1]) {
			t.Errorf("%s after %s: harm is %t", rules[1].Text, rules[0].Text, harms)
		} else if !harms && len(rules[1].Findings) > 0 {
			excused++
		}
	}
	if excused < 10 {
		t.Errorf("only %d are excused", excused)
	}
}

// A failing rule of a CRD is excused exactly if, wherever it fails, it would be false with empty values for the absent ones.
func TestFalseAnywayAgreesWithEvaluation(t *testing.T) {
	random := rand.New(rand.NewPCG(11, 12))
	analyzeRule := func(text string) *Expression {
		return analyzeText(t, `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  versions:
    - schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations: [{rule: %q, message: m}]
          properties:
            spec: {type: object, properties: {hostPID: {type: boolean}, hostIPC: {type: boolean}, hostNetwork: {type: boolean}}}
`, text)[0]
	}
	outcomes := map[bool]int{}
	for range 400 {
		text := regexp.MustCompile(`'(\w+)' in object.spec`).ReplaceAllString(randomCondition(random, 2), "has(object.spec.$1)")
		text = strings.ReplaceAll(text, "object.", "self.")
		rule := analyzeRule(text)
		exact := resultsOn(t, rule)
		lenient := resultsOn(t, analyzeRule(regexp.MustCompile(`\.(\w+) == true`).ReplaceAllString(text, ".?$1.orValue(false)")))
		harms := false
		for i := range exact {
			harms = harms || types.IsError(exact[i]) && lenient[i] == types.True
		}
		if harms != doesHarm(rule) {
			t.Errorf("%s: harm is %t", text, harms)
		} else if len(rule.Findings) > 0 {
			outcomes[harms]++
		}
	}
	if outcomes[true] < 20 || outcomes[false] < 20 {
		t.Errorf("the sample is one-sided: %v", outcomes)
	}
}

// Following one path of a diagram is only a way to find a request sooner.
func TestFollowingOnePathChangesNoFinding(t *testing.T) {
	random, excused := rand.New(rand.NewPCG(11, 12)), 0
	narrow, exact := defaultBudget, defaultBudget
	narrow.large, exact.large = -1, defaultBudget.steps
	for range 200 {
		text := `apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]}
  validations:
`
		for range 5 {
			text += fmt.Sprintf("    - expression: %q\n", "true && "+randomCondition(random, 2))
		}
		doc := source.NewFile("p.yaml", text).Documents()[0]
		findings := func(limits budget) (found []string) {
			in := Input{World: lookup.Alone(doc.File), Expressions: policy.Compile(testHosts.Sites(doc), 0), budget: limits}
			for i, e := range Analyze(t.Context(), in).Expressions {
				for _, f := range e.Findings {
					found = append(found, fmt.Sprint(i, f.Node.Span, f.Excuse))
					if f.Excuse == RefusedAnyway {
						excused++
					}
				}
			}
			return found
		}
		if got, want := findings(narrow), findings(exact); !slices.Equal(got, want) {
			t.Errorf("%s\ngot %v, want %v", text, got, want)
		}
	}
	if excused == 0 {
		t.Error("no rule excused another")
	}
}
