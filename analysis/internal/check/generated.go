package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// checkGenerated checks what a controller makes of the document. The first is checked in full. Of the others,
// only the errors that it lacks are reported.
func checkGenerated(p *pass) {
	type place struct {
		span source.Span
		code diag.Code
	}
	taken := map[place]bool{}
	for i, generated := range p.Kind.Generates(p.Doc) {
		own := newPass(p.Context, generated.Doc, p.World, p.options)
		own.isGenerated = true
		result := own.run()
		if i == 0 {
			p.Flow, p.Costs = result.Flow, result.Costs
		}
		added := p.Doc.File.LineAround(generated.Added.Start)
		for _, d := range result.Diagnostics {
			d.Fixes = slices.DeleteFunc(slices.Clone(d.Fixes), func(fix diag.Fix) bool {
				return slices.ContainsFunc(fix.Edits, func(edit source.Edit) bool { return added.Contains(edit.Span.Start) })
			})
			if at := (place{d.Location.Span, d.Code}); i == 0 {
				taken[at] = true
				p.report(d)
			} else if !taken[at] && d.Severity == diag.Error {
				d.Message = "in " + generated.Name + ", " + d.Message
				p.report(d)
			}
		}
	}
	hostChecks(p)
}
