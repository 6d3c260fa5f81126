package check

import (
	"slices"
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// misspeltValues finds a string that a field is compared with and can never be. It must be a near miss of a value,
// since a policy may well name those of another release. A CRD's rules often do, so there it must be nearer still.
func misspeltValues(x *expression) {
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
	if open || slices.Contains(choices, text) {
		return
	}
	code, near := diag.TypeMismatch, slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, text) })
	switch isEnum := slices.ContainsFunc(info.Types, func(t flow.Type) bool { return t.Schema != nil }); {
	case x.OnSchema():
		// A stored object may be older than the enum.
		code, near = diag.ConstantCondition, isEnum && field.Mention("oldSelf") == nil && (near || diag.NearMiss(text, choices) != "")
	case isEnum:
		near = near && field.Kind == policy.Select || diag.Suggest(text, choices) != ""
	default:
		near = field.Kind == policy.Select && (near || diag.NearMiss(text, choices) != "" && x.pass.namesNothing(field.Name, text))
	}
	if near {
		d := x.diagnose(code, literal.Span, "`%s` is never `%s`, so this comparison always comes out the same", x.code(field.Span), text)
		x.add(x.suggestValue(d.As(diag.Warning), literal, choices))
	}
}

// namesNothing reports whether a field holds a kind or a resource, and none has some name. One real name may be much like another.
func (p *pass) namesNothing(field, name string) bool {
	return (field == "kind" || field == "resource") && !slices.ContainsFunc(p.catalog.Resources("*"), func(r *schema.Resource) bool {
		return field == "kind" && r.Kind.Kind == name || field == "resource" && r.Name == name
	})
}

func (x *expression) suggestValue(d diag.Diagnostic, literal *policy.Node, choices []string) diag.Diagnostic {
	text, _ := literal.StringValue()
	if best := diag.Suggest(text, choices); best != "" {
		return x.rename(d, celString(best), false, literal.Span)
	}
	d.Message += someOf("; it can be ", choices)
	return d
}
