package generated

import (
	"cmp"
	"slices"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// formerType names what the CRD has a value as, if that cannot have come from the type that it has now. Else it gives "".
func (m *merger) formerType(p *place) string {
	written, format := p.crd.Get("type").Str(), p.crd.Get("format").Str()
	isKnown, former := p.open != toAnything, ""
	switch {
	case p.crd == nil || p.crd.Get("type").Templated():
	case written == "":
		if p.crd.Get(intOrString) != nil && isKnown && (p.kind != "" || p.model != nil) && p.markersOf(intOrString) == nil && m.isPure {
			former = "an integer or a string"
		}
	case p.model != nil && written == "object":
		if !mayBeOf(p.crd, p.model) && m.isPure {
			former = "an object of another type"
		}
	case p.model != nil, isKnown && p.flag != "" && p.markersOf("type") == nil, isKnown && cmp.Or(p.kind, written) != written:
		former = diag.Indefinite(written)
	case isKnown && p.kind == "string" && format != p.format && m.isPure && !p.varies && p.crd.Get("allOf") == nil &&
		p.markersOf("format") == nil && !m.scripts.maySet("format", m.path):
		former = "a string with no format"
		if format != "" {
			former = "a string with the format " + format
		}
	}
	if former == "" || p.at.JSON != "" && m.scripts.mention(p.at.JSON) {
		return ""
	}
	return former
}

// mayBeOf reports whether an object in a CRD can be some release's form of a model. Releases add only optional fields.
func mayBeOf(object *source.Node, model *spec.Schema) bool {
	written := object.Get("properties")
	if written == nil {
		return object.Get("additionalProperties") == nil
	}
	return hasFieldOf(written, model) && !slices.ContainsFunc(model.Required, func(name string) bool { return written.Get(name) == nil })
}

func hasFieldOf(properties *source.Node, model *spec.Schema) bool {
	return slices.ContainsFunc(properties.Fields(), func(field *source.Node) bool { return hasField(model, field.Name) })
}

func hasField(model *spec.Schema, name string) bool {
	_, has := model.Properties[name]
	return has
}
