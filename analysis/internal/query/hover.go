package query

import (
	"context"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Hover describes what is at an offset, or gives nil.
func (q *Query) Hover(ctx context.Context, offset int) *Hover {
	d := q.draft()
	e, n := d.wordAt(offset)
	if n == nil {
		return d.hoverYAML(ctx, d.repaired.forward(offset))
	}
	e.walk(ctx)
	return hover(e.span(n.NameSpan), e.describe(n))
}

func hover(span source.Span, markdown string) *Hover {
	if markdown == "" {
		return nil
	}
	return &Hover{span, markdown}
}

// describe gives the Markdown for a word of an expression that has been walked.
func (e *expression) describe(n *policy.Node) string {
	info := e.Info(n)
	heading := codeBlock(n.Name + ": " + typeName(info))
	switch {
	case n.Kind == policy.Literal:
		if read := readOf(n); read != n {
			return e.describeRead(e.Text[n.Span.Start:n.Span.End], read)
		}
	case n.Kind == policy.Call || n.Kind == policy.Macro:
		return e.describeCall(n)
	case n.Kind == policy.Struct && n.Name == "JSONPatch":
		return paragraphs(codeBlock(n.Name), patchDoc)
	case n.Kind == policy.Struct:
		if schemas := schemasOf(info); len(schemas) > 0 {
			return paragraphs(codeBlock(n.Name+": "+schemas[0].String()), describeTypes(info))
		}
		return paragraphs(codeBlock(n.Name), objectDoc)
	case n.Kind == policy.Entry && n.Parent.Name == "JSONPatch":
		for _, field := range patchFields {
			if field.name == n.Name {
				return paragraphs(codeBlock(n.Name+": "+field.typ), field.doc)
			}
		}
	case n.Kind == policy.Entry && len(info.Fields) > 0:
		return paragraphs(heading, describeField(info.Fields[0]))
	case n.Kind == policy.Entry:
	case e.Preset(n) != nil:
		return paragraphs(codeBlock("variables."+n.Name+": "+typeName(info)), e.Preset(n).Doc, describeTypes(info))
	case e.variable(n) != nil:
		return describeDeclared(e.variable(n), info)
	case n.Kind == policy.Select && n.Target.IsRoot("authorizer"):
		if n.Name == "requestResource" {
			return paragraphs(heading, requestResourceDoc)
		}
	case n.Kind == policy.Select:
		return e.describeRead(n.Name, n)
	case n.Declaration() != nil:
		return paragraphs(heading, "A variable of "+code(n.Declaration().Parent.Name)+".", describeTypes(info))
	case n.Name == "variables" && e.Declares(n.Name):
		return paragraphs(codeBlock(n.Name), e.Input(n.Name).Doc)
	case e.Declares(n.Name):
		return paragraphs(heading, e.Input(n.Name).Doc, describeTypes(info))
	}
	return ""
}

// readOf gives the `a['b']` of which a node is the key, or else the node.
func readOf(n *policy.Node) *policy.Node {
	if n.Kind == policy.Literal && n.Parent != nil && n.Parent.Kind == policy.Index && n.Parent.Target != n {
		return n.Parent
	}
	return n
}

// describeTypes gives the documentation of a value's schema, if it has just one.
func describeTypes(info *flow.Info) string {
	var docs []string
	for _, typ := range schemasOf(info) {
		docs = append(docs, schemaProse(typ.Doc(), typ.Node))
	}
	if docs = distinct(docs); len(docs) != 1 {
		return ""
	}
	return docs[0]
}

// describeRead explains a field, a key or an item.
func (e *expression) describeRead(name string, n *policy.Node) string {
	info, owners := e.Info(n), schemasOf(e.Info(n.Target))
	heading := codeBlock(oneLine(name) + ": " + typeName(info))
	if len(owners) == 0 {
		return paragraphs(heading, describeSamples(info.Samples))
	}
	if n.Kind == policy.Select && len(kindsWithout(owners, n.Name)) == len(owners) {
		return "" // There is no such field, as a diagnostic says.
	}
	var presence, doc string
	switch {
	case len(info.Fields) == 0 && typeName(info) == unknownType:
	case info.Optional:
		presence = "May be absent."
	case len(info.Samples) > 0:
	case e.mayBeAbsent(n.Target):
		presence = "Present whenever its parent is."
	default:
		presence = "Always present."
	}
	if len(info.Fields) > 0 {
		doc = describeField(info.Fields[0])
		if lacking := kindsWithout(owners, info.Fields[0].Name); len(lacking) > 0 {
			presence = "May be absent. Not in " + prose(some(lacking, ", ", 6)) + "."
		}
	}
	return paragraphs(heading, presence, doc, describeSamples(info.Samples))
}

// mayBeAbsent reports whether any step of a chain of reads may be absent.
func (e *expression) mayBeAbsent(n *policy.Node) bool {
	return (n.Kind == policy.Select || n.Kind == policy.Index) && (e.Info(n).Optional || e.mayBeAbsent(n.Target))
}

func (e *expression) describeCall(call *policy.Node) string {
	forms, likeliest := e.formsOf(call)
	if len(forms) == 0 {
		return ""
	}
	meant := forms[likeliest]
	forms = slices.Insert(slices.Delete(forms, likeliest, likeliest+1), 0, meant)
	var result string
	if name := typeName(e.Info(call)); name != meant.result && name != unknownType {
		result = "Here it gives " + code(name) + "."
	}
	return paragraphs(signatures(forms), strings.TrimSpace(meant.doc+" "+result), e.describeVersion(meant), e.draft.describeCost(e.Site))
}

// describeDeclared explains a policy's variable, given its type at some place.
func describeDeclared(variable *expression, info *flow.Info) string {
	heading := codeBlock("variables." + oneLine(variable.Name) + ": " + typeName(info))
	return paragraphs(heading, describeVariable(variable), variable.draft.describeCost(variable.Site))
}

// hoverYAML describes the key of an expression, the name of a variable, or any key that has a schema.
func (d *draft) hoverYAML(ctx context.Context, offset int) *Hover {
	if site, all := d.variableAt(offset); site != nil {
		e := d.compileOne(site, all)
		e.walk(ctx)
		return hover(d.back(nameOf(site).Span), describeDeclared(e, e.Info(e.Root)))
	}
	site, all := d.siteWhere(offset, func(site *policy.Site) bool { return site.Node.Key != nil && site.Node.Key.Span.Contains(offset) })
	if site != nil {
		e := d.compileOne(site, all)
		e.walk(ctx)
		var names []string
		for _, input := range site.Inputs() {
			names = append(names, code(input.Name))
		}
		heading := codeBlock(site.Role.Name + ": " + typeName(e.Info(e.Root)))
		return hover(d.back(site.Node.Key.Span), paragraphs(heading, "It can read "+strings.Join(names, ", ")+".", d.describeCost(site)))
	}
	if node, inKey := d.nodeAt(offset); inKey {
		return hover(d.back(node.Key.Span), d.describeKey(node))
	}
	return nil
}

// variableAt finds the policy's variable whose name is declared at an offset of the draft.
func (d *draft) variableAt(offset int) (site *policy.Site, all []*policy.Site) {
	return d.siteWhere(offset, func(site *policy.Site) bool {
		return site.Is(policy.Variable) && site.Name != "" && nameOf(site).Span.Contains(offset)
	})
}
