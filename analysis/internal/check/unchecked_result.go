package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// uncheckedResult finds a result that compiles, as dyn, and that the schema shows to be of another type.
// Such a host has no validation that refuses a blank expression either.
func uncheckedResult(x *expression) {
	if !x.Role.TakesDyn() {
		return
	}
	isCondition := x.Is(policy.Condition)
	if strings.TrimSpace(x.Text) == "" && !x.Node.IsNull() && !x.Node.Templated() && (isCondition || x.Text != "") {
		x.add(diag.New(diag.CELSyntax, x.Node.Head(),
			"this %s is blank, which does not compile: write an expression or remove it", x.Role.Name))
	}
	if x.Root == nil || len(x.Issues) > 0 {
		return
	}
	got := x.Info(x.Root).Types
	fits := func(t flow.Type) bool {
		return t.String() == "dyn" || slices.ContainsFunc(x.Role.Results, func(want *cel.Type) bool { return want.Kind() == t.CEL.Kind() })
	}
	if len(got) == 0 || slices.ContainsFunc(got, fits) {
		return
	}
	advice := "convert it with `string()`"
	if isCondition {
		advice = "compare it with a value, or test for it with `has()`"
	}
	x.add(x.mistyped(x.Root.Span, "a %s must give a %s, but this gives %s; %s", x.Role.Name, x.Role.Results[0], got[0], advice))
}
