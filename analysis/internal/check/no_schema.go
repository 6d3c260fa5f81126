package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
)

const schemaAdvice = "put its CRD in the workspace, or name it under `schemas` in .preadmit.yaml"

// noSchema tells, once for each, of the kinds whose fields the expressions read unchecked.
func noSchema(p *pass) {
	if p.Flow == nil || policy.FamilyOf(p.doc) == policy.ConditionRules {
		return
	}
	for _, subject := range p.Flow.Subjects {
		name, ok := known(subject.Entry)
		wildcard := subject.Group == "*" && strings.HasPrefix(name, "*")
		if ok && subject.Type == nil && !wildcard && !subject.Entry.Parent.Parent.Templated() && p.reads("object", "oldObject") {
			d := diag.New(diag.NoSchema, subject.Entry.Location(), "there is no schema for `%s`, so its fields are not checked; ", name)
			if r := subject.Resource; r != nil && r.Source != nil {
				d.Message += "give its CRD one for `" + r.Version + "`"
				d = d.WithRelated(r.Source.Root.Nearest("metadata", "name").Head(), "the CRD")
			} else {
				d.Message += schemaAdvice
			}
			p.report(d)
		}
	}
	if kind, ok := paramKindOf(p.doc); ok && p.catalog.Type(kind) == nil && p.foreign(kind.Group) && p.reads("params") {
		p.report(diag.New(diag.NoSchema, p.doc.Root.At("spec", "paramKind", "kind").Location(),
			"there is no schema for %s, so the fields of `params` are not checked; %s", kind.Kind, schemaAdvice))
	}
}

// reads reports whether any expression names one of some variables.
func (p *pass) reads(variables ...string) bool {
	for _, e := range p.expressions {
		for n := range e.Root.All() {
			if n.Kind == policy.Ident && slices.Contains(variables, n.Name) {
				return true
			}
		}
	}
	return false
}
