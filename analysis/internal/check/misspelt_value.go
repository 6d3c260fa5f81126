package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// misspeltValues finds a string that a field is compared with and can never be. It must be a near miss of a value,
// since a policy may well name those of another release. A CRD's rules often do, and are left alone.
func misspeltValues(x *expression) {
	if x.OnSchema() {
		return
	}
	for n := range x.Root.All() {
		switch {
		case n.Kind != policy.Operator:
		case n.Name == operators.Equals || n.Name == operators.NotEquals:
			x.checkValue(n.Args[0], n.Args[1])
			x.checkValue(n.Args[1], n.Args[0])
		case n.Name == operators.In && n.Args[1].Kind == policy.List:
			for _, entry := range n.Args[1].Args {
				x.checkValue(n.Args[0], entry.Args[0])
			}
		}
	}
}

func (x *expression) checkValue(field, literal *policy.Node) {
	text, ok := literal.StringValue()
	if !ok || text == "" || field.Kind == policy.Literal {
		return
	}
	info := x.Info(field)
	choices, open := slices.Clone(info.Constants), false
	for _, typ := range info.Types {
		choices = append(choices, flow.EnumOf(typ.Schema)...)
		open = open || typ.Schema != nil && len(typ.Schema.Enum) == 0 || typ.String() == "dyn"
	}
	if field.Name == "operation" && field.Target != nil && field.Target.Name == "request" {
		choices = model.Operations
	}
	// One kind's name may be much like another's, so for those only the case counts.
	isEnum := slices.ContainsFunc(info.Types, func(t flow.Type) bool { return t.Schema != nil })
	near := slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) }) && field.Kind == policy.Select
	if !open && !slices.Contains(choices, text) && (near || isEnum && diag.Suggest(text, choices) != "") {
		d := x.mistyped(literal.Span, "`%s` is never `%s`, so this comparison always comes out the same", x.code(field.Span), text)
		x.add(x.suggestValue(d.As(diag.Warning), literal, choices))
	}
}

func (x *expression) suggestValue(d diag.Diagnostic, literal *policy.Node, choices []string) diag.Diagnostic {
	text, _ := literal.StringValue()
	if best := diag.Suggest(text, choices); best != "" {
		return x.rename(d, celString(best), false, literal.Span)
	}
	d.Message += someOf("; it can be ", choices)
	return d
}
