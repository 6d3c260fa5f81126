package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

func unusedVariables(p *pass) {
	if p.Doc.Partial || p.policy == nil {
		return
	}
	read := map[string]bool{}
	for _, e := range p.Expressions {
		if len(e.Issues) > 0 {
			return // It may be about to read any of them.
		}
		for n := range e.Root.All() {
			switch {
			case n.IsVariable():
				read[n.Name] = true
			case n.Kind == policy.Ident && n.Name == "variables" && (n.Parent == nil || !n.Parent.IsVariable()):
				return
			}
		}
	}
	for _, e := range p.Expressions {
		name := e.Node.Parent.Get("name")
		refused := slices.ContainsFunc(p.Diagnostics, func(d diag.Diagnostic) bool { return d.Location == name.Location() })
		if e.Is(policy.Variable) && e.Name != "" && !read[e.Name] && !refused {
			d := diag.New(diag.UnusedVariable, name.Location(), "nothing reads `variables.%s`; use it or remove it", e.Name)
			p.report(d.WithFix(diag.Fix{Title: "Remove the variable", Edits: e.Node.Parent.RemoveItem()}))
		}
	}
}
