package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// lostSections notes a section that other expressions rely on, and whose key is misspelt or indented too far.
// The key is an invalid-document, and what follows from its loss is no mistake of its own.
func lostSections(p *pass) {
	if p.policy == nil {
		return
	}
	spec := p.policy.Spec
	for _, name := range []string{p.policy.ConditionsKey(), "variables", "paramKind"} {
		if hasLost(spec, name) {
			end := spec.Span.End
			p.traps = append(p.traps, trap{field: source.Span{Start: end, End: end}, feedsOthers: true})
		}
	}
}

// hasLost reports whether a spec lacks a field that it was meant to have.
func hasLost(spec *source.Node, name string) bool {
	fields := slices.Concat(spec.Fields(), spec.Get("matchConstraints").Fields(), spec.Get("matchResources").Fields())
	return spec.Get(name) == nil && slices.ContainsFunc(fields, func(field *source.Node) bool {
		return field.Name == name || diag.NearMiss(field.Name, []string{name}) != ""
	})
}
