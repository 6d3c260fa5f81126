package check

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apiserver/pkg/cel/environment"
	dracel "k8s.io/dynamic-resource-allocation/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/internal/testenv"
)

func randomSelector(random *rand.Rand, depth int) string {
	if depth > 0 {
		form := []string{"(%s && %s)", "(%s || %s)", "(!(%s) || %s)", "cel.bind(x, %s, %s && x)", "(%s ? %s : false)"}[random.IntN(5)]
		return fmt.Sprintf(form, randomSelector(random, depth-1), randomSelector(random, random.IntN(depth)))
	}
	tests := []string{
		"device.driver == 'a.example.com'", "device.driver != 'a.example.com'", "device.driver.endsWith('.example.com')",
		"has(device.attributes['a.example.com'].model)", "device.attributes['a.example.com'].model == 'm'",
		"device.attributes['a.example.com'].healthy", "'a.example.com' in device.capacity",
		"device.capacity['a.example.com'].memory.isLessThan(quantity('1'))", "device.attributes['a.example.com'].?size.orValue(0) == 1",
		"device.capacity['a.example.com'].memory > 1", "device.drivers == 1",
	}
	return tests[random.IntN(len(tests))]
}

// The server's compiler and the scheduler's evaluator are the reference.
func TestSelectorsAreJudgedAsKubernetesDoes(t *testing.T) {
	random, outcomes := rand.New(rand.NewPCG(3, 4)), map[diag.Severity]int{}
	compiler := dracel.GetCompiler(dracel.Features{EnableConsumableCapacity: true})
	for range testenv.Rounds(60, 1500) {
		text := randomSelector(random, random.IntN(3))
		file := source.NewFile("class.yaml", include(t, []string{"class", "c"})+fmt.Sprintf("    - cel: {expression: %q}\n", text))
		var got, want diag.Severity
		found := Document(t.Context(), file.Documents()[0], lookup.Alone(file), Options{}).Diagnostics
		// Kubernetes has nothing against a selector that is always true.
		for _, d := range slices.DeleteFunc(found, func(d diag.Diagnostic) bool { return d.Code == diag.ConstantCondition }) {
			if got != diag.Error {
				got = d.Severity
			}
		}
		compiled := compiler.CompileCELExpression(text, dracel.Options{EnvType: new(environment.NewExpressions)})
		if compiled.Error != nil {
			want = diag.Error
		} else if _, _, err := compiled.DeviceMatches(t.Context(), dracel.Device{Driver: "other.example.org"}); err != nil {
			want = diag.Warning
		}
		if outcomes[want]++; got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
	if len(outcomes) < 3 {
		t.Errorf("the selectors had only these outcomes: %v", outcomes)
	}
}
