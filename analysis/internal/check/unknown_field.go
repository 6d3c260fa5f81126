package check

import (
	"cmp"
	"slices"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var patchFields = []string{"op", "path", "from", "value"}

func unknownFields(x *expression) {
	findings := x.takeFindings(flow.UnknownField)
	for _, issue := range x.takeIssues(undefinedIssue) {
		// A patch shows only part of a schema.
		if !x.OnSchema() || !x.Node.Doc.IsFragment() {
			findings = append(findings, x.refusedField(issue.Node))
		}
	}
	for n := range x.Root.All() {
		if n.Kind == policy.Entry && n.Parent.Name == "JSONPatch" && x.Is(policy.JSONPatch) && !slices.Contains(patchFields, n.Name) {
			take(&x.issues, func(issue policy.Issue) bool { return issue.Node == n })
			findings = append(findings, &flow.Finding{Node: n, Name: n.Name, Certain: true, Got: []flow.Type{{}}, Choices: patchFields})
		}
	}
	for len(findings) > 0 {
		f := findings[0]
		same := take(&findings, func(other *flow.Finding) bool {
			return other.Name == f.Name && other.Certain == f.Certain && other.Got[0].Schema == f.Got[0].Schema
		})
		if f.Certain {
			x.add(x.unknownField(f, same))
		} else {
			x.add(x.fieldOfSomeKinds(gravest(same)))
		}
	}
}

// refusedField describes a field that the server's own checker does not know.
func (x *expression) refusedField(n *policy.Node) *flow.Finding {
	f := &flow.Finding{Node: n, Name: n.Name, Certain: true, Got: []flow.Type{{}}}
	for _, typ := range x.Info(n.Target).Types {
		f.Got[0] = flow.Type{CEL: typ.CEL, Schema: typ.Schema}
		for _, field := range typ.Schema.Fields() {
			if field.Name != n.Name {
				f.Choices = append(f.Choices, field.Name)
			}
		}
	}
	return f
}

// holder names what a field was looked for in.
func (x *expression) holder(f *flow.Finding) string {
	typ := f.Got[0].Schema
	switch {
	case f.Node.Kind == policy.Entry && (typ == nil || typ.Name == ""):
		return "`" + f.Node.Parent.Name + "`"
	case len(f.Subjects) > 1 && strings.Count(f.Path, ".") < 2 && f.Node.Target != nil:
		return "`" + x.code(f.Node.Target.Span) + "` of " + x.affected(f)
	case typ != nil && typ.Name != "":
		return typ.Name
	case f.Node.Target == nil:
		return "this"
	}
	return "`" + x.code(f.Node.Target.Span) + "`"
}

func (x *expression) unknownField(f *flow.Finding, mentions []*flow.Finding) diag.Diagnostic {
	n, typ := f.Node, f.Got[0].Schema
	d := x.diagnose(diag.UnknownField, nameSpan(n), "%s has no field `%s`", x.holder(f), f.Name)
	var spans []source.Span
	for _, mention := range mentions {
		if span := nameSpan(mention.Node); x.Text[span.Start:span.End] == f.Name {
			spans = append(spans, span)
		}
		if mention != f {
			d = d.WithRelated(x.Location(nameSpan(mention.Node)), "also here")
		}
	}
	if !x.OnSchema() && typ != nil && typ.Node != nil && typ.Node.At("properties", f.Name) == nil {
		if otherCopy := x.pass.World.PropertyInOtherCopy(typ.Node, f.Name); otherCopy != nil {
			d.Message += " in the nearest copy of its CRD, though another has it; bring that copy up to date, or exclude it"
			return d.As(diag.Warning).WithRelated(typ.Node.Head(), "this copy lacks it").WithRelated(otherCopy.Head(), "this one has it")
		}
	}
	unescaped, _ := apiservercel.Unescape(f.Name)
	best, certain := diag.Nearest(f.Name, f.Choices)
	switch {
	case x.OnSchema() && n.Target != nil && n.Target.Name == "metadata" && typ.Field("generateName") != nil && best == "":
		d.Message += ": of the metadata, a CRD's rule sees only `name` and `generateName`; check the rest in an admission policy"
	case x.OnSchema() && typ != nil && typ.Node.At("properties", f.Name) != nil:
		d.Message += ": a rule cannot see a property whose schema gives no type; give it one"
	case typ.Field(f.Name) == nil && n.Kind == policy.Select && n.Target.Name == "request" && x.Declares(f.Name):
		return x.rename(d, f.Name, true, n.Span)
	case typ.Field(f.Name) != nil:
		d.Message = "the server does not declare `" + f.Name + "` in `" + x.code(n.Target.Span) +
			"`, and refuses the expression; read it through `dyn()`"
	case typ.Field(unescaped) != nil && n.Kind == policy.Select && !x.Host.Typed:
		d.Message += ": only a CRD's rules escape names"
		index := "[" + celString(unescaped) + "]"
		d.Message += "; write `" + index + "`"
		return d.WithFix(x.fix("Change to `"+index+"`", false,
			source.Edit{Span: source.Span{Start: n.Target.Outer.End, End: n.Span.End}, Text: index}))
	case n.Parent != nil && n.Parent.Kind == policy.Macro && n.Parent.Name == "has" && !x.Host.Typed && len(x.Issues) == 0:
		d.Message += ", so this test is always false"
		fallthrough
	default:
		return x.suggestField(d, f, best, certain, spans)
	}
	return d
}

// suggestField prefers a field of that very name further down to one of a similar name, unless that is sure.
func (x *expression) suggestField(d diag.Diagnostic, f *flow.Finding, best string, certain bool, spans []source.Span) diag.Diagnostic {
	if below := pathToField(f.Got[0].Schema, f.Name); below != "" &&
		diag.NearMiss(f.Name, f.Choices) == "" && f.Node.Kind == policy.Select {
		return x.rename(d, below, false, spans...)
	}
	if best == "" {
		d.Message += cmp.Or(someOf("; it has ", f.Choices), "; look its fields up with completion or `kubectl explain`")
	}
	return x.rename(d, best, certain, spans...)
}

// pathToField finds the nearest field of a name in the objects below a type, or gives "".
func pathToField(typ *schema.Type, name string) string {
	level := []*schema.Type{typ}
	for range 4 {
		var next []*schema.Type
		for _, holder := range level {
			for _, field := range holder.Fields() {
				if inner := field.Type(); inner.Kind == schema.Object && field.Name == field.JSONName && field.Name != "status" {
					next = append(next, inner)
				}
			}
		}
		if i := slices.IndexFunc(next, func(t *schema.Type) bool { return t.Field(name) != nil }); i >= 0 {
			return strings.TrimPrefix(strings.TrimPrefix(next[i].Path, typ.Path), ".") + "." + name
		}
		level = next
	}
	return ""
}

func (x *expression) fieldOfSomeKinds(f *flow.Finding) diag.Diagnostic {
	_, path := splitPath(f.Path + "." + f.Name)
	cause := "no such key"
	if f.Node.Kind == policy.Entry {
		cause = "field not declared in schema"
	}
	d := x.diagnose(diag.UnknownField, nameSpan(f.Node), "%s has no `%s`, and %s; test `object.kind` first",
		x.affected(f), path, x.outcome(f, cause))
	if d = ranked(d.As(diag.Warning), f); f.Node.Kind == policy.Entry {
		return d
	}
	d.Message += ", or test for the field with `has()`"
	return x.withGuards(d, "`"+f.Name+"` is absent", x.presenceTests(f.Node), f.Node)
}

// nameSpan is the name that a node reads or sets, without the quotes if it is a plain string.
func nameSpan(n *policy.Node) source.Span {
	key := n.Target
	switch n.Kind {
	case policy.Index, policy.Operator:
		key = n.Args[0]
	case policy.Select:
		return n.NameSpan
	}
	if key == nil {
		return n.NameSpan
	}
	if text, ok := key.StringValue(); ok && text != "" && key.Span.End-key.Span.Start == len(text)+2 {
		return source.Span{Start: key.Span.Start + 1, End: key.Span.End - 1}
	}
	return key.Span
}
