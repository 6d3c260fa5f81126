package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// compile takes each variable for envsubst as an unknown value, and reports the expressions that unknown values leave unreadable.
func (p *pass) compile() {
	p.slots = p.host.Slots(p.Doc)
	sites := policy.Scalars(p.slots)
	isMasked := make([]bool, len(sites))
	for i, site := range sites {
		variables := variablesInCode(site.Text)
		site.Text, isMasked[i] = source.MaskVariables(site.Text, variables), len(variables) > 0
	}
	p.Expressions = policy.Compile(sites, p.Version)
	for i, e := range p.Expressions {
		if len(e.Issues) == 0 || e.Issues[0].Stage != policy.Parsing || e.Issues[0].Node != nil {
			continue
		}
		const message = "this expression is not checked, since it does not parse with a value in the place of each %s; %s"
		if isMasked[i] {
			p.report(diag.New(diag.NotChecked, e.Node.Head(), message, "`${...}`", "to check it, lint what `flux envsubst` makes of it"))
			// What is put there may well complete it. The compiled text is shared, and must not change.
			excused := *e.Compiled
			excused.Issues, p.Expressions[i].Compiled = nil, &excused
		} else if e.Node.Templated() {
			p.report(diag.New(diag.NotChecked, e.Node.Head(), message, "action", diag.RenderAdvice))
		}
	}
}

// variablesInCode leaves out those in strings and comments, which parse as they are.
func variablesInCode(text string) []source.Span {
	variables := source.Variables(text)
	if len(variables) == 0 {
		return nil
	}
	tokens := policy.Tokens(text)
	return slices.DeleteFunc(variables, func(variable source.Span) bool {
		return slices.ContainsFunc(tokens, func(token policy.Token) bool { return token.Span.Covers(variable) })
	})
}
