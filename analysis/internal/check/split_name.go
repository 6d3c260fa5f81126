package check

import (
	"slices"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var punctuatedName = pattern.Lazy(`^\w+(\.\w+)*([-/]\w+)+`)

const readAsArithmetic = "CEL reads `%s` as arithmetic, not as one name"

// splitNames finds a field or key such as max-size or example.com/team after a dot. CEL reads it as arithmetic,
// and the several complaints that follow are one mistake.
func splitNames(x *expression) {
	if len(x.issues) == 0 {
		return
	}
	for n := range x.Root.All() {
		if n.Kind != policy.Select {
			continue
		}
		name := punctuatedName().FindString(x.Text[n.NameSpan.Start:])
		span := source.Span{Start: n.NameSpan.Start, End: n.NameSpan.Start + len(name)}
		within := func(issue policy.Issue) bool { return span.Covers(issue.Span) }
		if name == "" || !slices.ContainsFunc(x.issues, within) {
			continue
		}
		if d, ok := x.splitName(n, name, span); ok {
			take(&x.issues, func(issue policy.Issue) bool { return within(issue) || issue.Node.Span.Covers(span) })
			take(&x.findings, func(f *flow.Finding) bool { return f.Node.Span.End > span.Start && f.Node.Span.Start < span.End })
			x.add(d)
		}
	}
}

func (x *expression) splitName(n *policy.Node, name string, span source.Span) (diag.Diagnostic, bool) {
	escaped, _ := apiservercel.Escape(name)
	for _, typ := range x.Info(n.Target).Types {
		switch {
		case typ.Schema == nil:
		case x.OnSchema() && typ.Schema.Field(escaped) != nil:
			return x.rename(x.diagnose(diag.UnknownField, span, readAsArithmetic, name), escaped, true, span), true
		case typ.Schema.Kind == schema.Map || typ.Schema.Field(name) != nil:
			index := "[" + celString(name) + "]"
			if n.Optional {
				index = strings.Replace(index, "[", "[?", 1)
			}
			d := x.diagnose(diag.Undeclared, span, readAsArithmetic+"; write `%s`", name, index)
			return d.WithFix(x.fix("Change to `"+index+"`", true,
				source.Edit{Span: source.Span{Start: n.Target.Outer.End, End: span.End}, Text: index})), true
		}
	}
	return diag.Diagnostic{}, false
}

// splitNameInHas finds such a name as the argument of has(). That does not parse, so no types are known but a CRD's own.
func (x *expression) splitNameInHas(call *policy.Node) (d diag.Diagnostic, found bool) {
	arg := call.Args[0]
	for n := range arg.All() {
		name := punctuatedName().FindString(x.Text[n.NameSpan.Start:])
		span := source.Span{Start: n.NameSpan.Start, End: n.NameSpan.Start + len(name)}
		if n.Kind != policy.Select || name == "" || n.Span.Start != arg.Span.Start {
			continue
		}
		escaped, _ := apiservercel.Escape(name)
		var holder *schema.Type
		if x.OnSchema() {
			holder = n.Target.SchemaFrom(x.pass.catalog.RuleType(x.Owner))
		}
		isMap := holder != nil && holder.Kind == schema.Map || n.Target.Name == "labels" || n.Target.Name == "annotations"
		// The dots before the first dash may be steps or part of the name. The shortest name stands unless a longer one is known.
		if found && !isMap && holder.Field(escaped) == nil {
			continue
		}
		d, found = x.diagnose(diag.CELSyntax, span, readAsArithmetic, name), true
		switch test := celString(name) + " in " + x.code(n.Target.Outer); {
		case x.OnSchema() && !isMap:
			d = x.rename(d, escaped, holder.Field(escaped) != nil, span)
		case span.End == arg.Span.End:
			d.Message += "; write `" + test + "`"
			d = d.WithFix(x.replaceTest(call, test, isMap))
		default:
			d.Message += "; write `[" + celString(name) + "]`"
		}
	}
	return d, found
}
