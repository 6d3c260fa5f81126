package ocm

import (
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/suite"
	"github.com/preadmit/preadmit/internal/testenv"
)

func TestData(t *testing.T) {
	for _, name := range []string{"examples", "rules", "work", "available", "addon"} {
		path := "testdata/" + name + ".test.yaml"
		loaded := suite.Environment{Formats: []suite.Format{Format()}}.Load(source.NewFile(path, testenv.Read(t, path)))[0]
		results, err := loaded.Run(t.Context(), loaded.Cases, suite.Options{})
		if err != nil || len(results) == 0 {
			t.Fatalf("%s: %d results: %v", path, len(results), err)
		}
		for _, result := range results {
			for _, failure := range result.Failures {
				t.Errorf("%s: %s", failure.Location, failure.Message)
			}
		}
	}
}

// TestWholeMessages has what a test file cannot say: a budget, or that a message holds nothing more.
func TestWholeMessages(t *testing.T) {
	numbers := make([]any, 1000)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	pod := map[string]any{"status": map[string]any{"phase": "Running"}, "l": numbers, "s": strings.Repeat("a", 9990)}
	const (
		passes  = "True ConditionRuleEvaluated Manifest is R"
		fails   = "False ConditionRuleExpressionError "
		overrun = "CEL evaluation budget exceeded"
		costly  = "object.s.contains(object.s)" // just under the limit of one expression
		cheap   = "object.l != null"            // costs 3
	)
	rule := func(expressions ...string) string {
		return `- {condition: R, type: CEL, celExpressions: ["` + strings.Join(expressions, `", "`) + `"]}` + "\n"
	}
	for name, c := range map[string]struct {
		rules  string
		budget uint64
		want   []string
	}{
		"13: a well-known rule is charged too": {
			"- {condition: Complete, type: WellKnownConditions, message: x}", 1, []string{fails + overrun},
		},
		"14: the limit of one expression": {
			rule("object.l.all(a, object.l.all(b, a+b >= 0))"), manifestBudget,
			[]string{fails + "operation cancelled: actual cost limit exceeded"},
		},
		"rules share the budget, and an overrun is not charged": {
			strings.Repeat(rule(costly), 11) + rule(cheap), manifestBudget,
			append(strings.Split(strings.Repeat(passes+"\n", 10)+fails+overrun, "\n"), passes),
		},
		"all that remains can be spent": {rule(cheap) + rule(cheap), 3, []string{passes, fails + overrun}},
		"an error is not charged":       {rule("object.nope") + rule(cheap), 3, []string{fails + "no such key: nope", passes}},
		"a result that is no bool is charged": {
			rule("object.s") + rule(cheap), 3, []string{fails + "expected bool result, got string", fails + overrun},
		},
		"a false result is charged": {
			rule("object.l == null") + rule(cheap), 3, []string{"False ConditionRuleEvaluated Manifest is not R", fails + overrun},
		},
		"an error and an overrun":      {rule("object.nope"), 0, []string{fails + "[no such key: nope, " + overrun + "]"}},
		"Kubernetes' functions cost 1": {rule("object.l.isSorted()"), 3, []string{passes}},
		"a message is free": {
			`- {condition: R, type: CEL, messageExpression: "string((object.s + object.s).contains(object.s))"}`, 0,
			[]string{"True ConditionRuleEvaluated true"},
		},
		"a message's error has no excerpt": {
			`- {condition: R, type: CEL, messageExpression: "a + b"}`, 0,
			[]string{"True ConditionRuleEvaluated ERROR: <input>:1:1: undeclared reference to 'a' (in container '')"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := &pass{object: pod, kind: schema.GVK{Version: "v1", Kind: "Pod"}, budget: c.budget}
			var got []string
			for _, found := range p.conditions(t.Context(), source.NewFile("", c.rules).Documents()[0].Root.Items()) {
				got = append(got, string(found.Status)+" "+string(found.Reason)+" "+found.Message)
			}
			if got, want := strings.Join(got, "\n"), strings.Join(c.want, "\n"); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}
