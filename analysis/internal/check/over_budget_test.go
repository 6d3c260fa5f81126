package check

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func codesOf(t *testing.T, validations ...string) (codes []diag.Code) {
	text := include(t, []string{"pods"}) + "  validations:\n"
	for _, validation := range validations {
		text += fmt.Sprintf("    - expression: %q\n", validation)
	}
	file := source.NewFile("p.yaml", text+include(t, []string{"binding"}))
	for _, d := range Document(t.Context(), file.Documents()[0], lookup.Alone(file), Options{}).Diagnostics {
		codes = append(codes, d.Code)
	}
	return codes
}

func TestEachExpressionHasItsOwnBudget(t *testing.T) {
	var loops []string
	for i := range 100 {
		loops = append(loops, fmt.Sprintf("['a%d', 'b', 'c', 'd', 'e', 'f', 'g', 'h', 'i', 'j'].all(p, "+
			"object.spec.containers.all(c, !has(c.env) || c.env.all(e, e.name != p + '%[1]d')))", i))
	}
	got := codesOf(t, append(loops, "object.spec.hostNetwrok == false", "object.spec.hostPID == false")...)
	if want := []diag.Code{diag.UnknownField, diag.UnguardedField}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestAnExpressionOverItsBudgetIsReported(t *testing.T) {
	var tests, pairs []string
	for i := range 30 {
		tests = append(tests, fmt.Sprintf("'a%d' in object.metadata.?labels.orValue({})", i))
		pairs = append(pairs, fmt.Sprintf("%s && 'b%d' in object.metadata.?labels.orValue({})", tests[i], i))
	}
	got := codesOf(t, strings.Join(tests, " || "), strings.Join(pairs, " || ")+" || object.spec.hostPID == false",
		"object.spec.hostIPC == false")
	if want := []diag.Code{diag.NotChecked, diag.UnguardedField}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
