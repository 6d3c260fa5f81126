package check

import (
	"strings"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/cost"
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// withFormat offers format() in place of joining strings with +, if that brings a CRD's expression under its limit.
// The server cannot size a computed string, and + costs by size, while format() costs by its pattern alone.
func (p *pass) withFormat(d diag.Diagnostic, over cost.Estimate) (diag.Diagnostic, bool) {
	e := over.Expression
	var edits []source.Edit
	for n := range e.Root.All() {
		inEdit := len(edits) > 0 && edits[len(edits)-1].Span.Covers(n.Span)
		if !inEdit && n.Name == operators.Add && e.Checked.NativeRep().GetType(n.ID).TypeName() == "string" {
			edits = append(edits, source.Edit{Span: n.Span, Text: asFormat(e.Text, addends(n))})
		}
	}
	compiled := policy.Compile([]*policy.Site{e.WithText(source.Apply(e.Text, edits))}, p.Version)
	estimates, _ := cost.Rules(compiled, p.Targets|p.Targets.Later())
	if len(edits) == 0 || len(compiled[0].Issues) > 0 || estimates[0].Over() {
		return d, false
	}
	d.Message += ": the server cannot size a computed string that is joined with `+`; use format(), as in `" + edits[0].Text + "`"
	return d.WithFix(diag.Fix{Title: "Use format()", Edits: e.Node.ReplaceAll(edits)}), !e.Node.Templated()
}

func addends(n *policy.Node) []*policy.Node {
	if n.Name != operators.Add {
		return []*policy.Node{n}
	}
	return append(addends(n.Args[0]), addends(n.Args[1])...)
}

// asFormat spells the join of some strings as one call of format(), whose %s makes string() needless.
func asFormat(text string, parts []*policy.Node) string {
	var pattern strings.Builder
	var operands []string
	for _, part := range parts {
		if literal, ok := part.StringValue(); ok {
			pattern.WriteString(strings.ReplaceAll(literal, "%", "%%"))
			continue
		}
		if part.Kind == policy.Call && part.Name == "string" && len(part.Args) == 1 {
			part = part.Args[0]
		}
		pattern.WriteString("%s")
		operands = append(operands, text[part.Span.Start:part.Span.End])
	}
	return celString(pattern.String()) + ".format([" + strings.Join(operands, ", ") + "])"
}
