package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func unusedVariables(p *pass) {
	if p.doc.Partial || !isPolicy(p.doc) {
		return
	}
	read := map[string]bool{}
	for _, e := range p.expressions {
		if len(e.Issues) > 0 {
			return // It may be about to read any of them.
		}
		for n := range e.Root.All() {
			switch {
			case variableRead(n):
				read[n.Name] = true
			case n.Kind == policy.Ident && n.Name == "variables" && (n.Parent == nil || !variableRead(n.Parent)):
				return
			}
		}
	}
	for _, e := range p.expressions {
		name := e.Node.Parent.Get("name")
		refused := slices.ContainsFunc(p.Diagnostics, func(d diag.Diagnostic) bool { return d.Location == name.Location() })
		if e.Role == policy.Variable && e.Name != "" && !read[e.Name] && !refused {
			d := diag.New(diag.UnusedVariable, name.Location(), "nothing reads `variables.%s`; use it or remove it", e.Name)
			p.report(d.WithFix(diag.Fix{Title: "Remove the variable", Edits: removeItem(e.Node.Parent)}))
		}
	}
}

// removeItem deletes the lines of an item of a block list, and the list's key with its last item.
func removeItem(item *source.Node) []source.Edit {
	list, span := item.Parent, item.Span
	_, aliased := item.Alias()
	_, anchored := item.Anchor()
	if _, listAliased := list.Alias(); item.InFlow() || aliased || anchored || listAliased {
		return nil
	}
	if len(list.Items()) == 1 {
		span = list.Extent()
	}
	file := item.Doc.File
	end := min(file.LineAround(span.End).End+len(file.Newline()), len(file.Text))
	return []source.Edit{{Span: source.Span{Start: file.LineAround(span.Start).Start, End: end}}}
}
