package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

// noSchema tells, once for each, of the kinds whose fields the expressions read unchecked.
func noSchema(p *pass) {
	if p.Flow == nil {
		return
	}
	for _, subject := range p.Flow.Subjects {
		name, ok := subject.Entry.Known()
		if subject.Entry != nil && subject.Entry.Doc != p.Doc {
			continue // The policy that this patches gets the notice.
		} else if !ok || subject.Entry.Parent.Parent.Templated() {
			p.undecidedKinds(subject)
		}
		wildcard := subject.Group == "*" && strings.HasPrefix(name, "*")
		if ok && subject.Type == nil && !wildcard && !subject.Entry.Parent.Parent.Templated() && p.reads("object", "oldObject") {
			d := diag.New(diag.NoSchema, subject.Entry.Location(), "there is no schema for `%s`, so its fields are not checked; ", name)
			if r := subject.Resource; r != nil && r.Source != nil {
				d.Message += "give its CRD one for `" + r.Version + "`"
				d = d.WithRelated(r.Source.Root.Nearest("metadata", "name").Head(), "the CRD")
			} else {
				d.Message += diag.SchemaAdvice
			}
			p.report(d)
		}
	}
	if kind, ok := p.policy.ParamKind(); ok && p.catalog.Type(kind) == nil && p.foreign(kind.Group) && p.reads("params") &&
		!p.policy.BindingsAreParams() {
		p.report(diag.New(diag.NoSchema, p.policy.ParamKindNode().Get("kind").Location(),
			"there is no schema for %s, so the fields of `params` are not checked; %s", kind.Kind, diag.SchemaAdvice))
	}
}

// undecidedKinds tells of a subject that is not known because a template, a variable or a patched document decides it.
func (p *pass) undecidedKinds(subject *policy.Subject) {
	if p.policy == nil || subject.Type != nil || !p.reads("object", "oldObject") || !p.Doc.Partial && !subject.Entry.Templated() {
		return
	}
	p.report(diag.New(diag.NoSchema, p.Doc.Root.Nearest("spec", "matchConstraints").Head(),
		"what this matches is decided elsewhere, so the fields of `object` are not checked; lint what is rendered from it too"))
}

// reads reports whether any expression names one of some variables.
func (p *pass) reads(variables ...string) bool {
	return slices.ContainsFunc(p.Expressions, func(e policy.Expression) bool {
		return slices.ContainsFunc(variables, e.Mentions)
	})
}
