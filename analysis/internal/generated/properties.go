package generated

import (
	"cmp"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// ownFields are those of a whole object that controller-gen writes the same whatever the types say.
var ownFields = []string{"apiVersion", "kind", "metadata"}

func (m *merger) properties(p *place) {
	written := p.crd.Get("properties")
	isCut := p.crd != nil && written == nil && (p.kind == "" || p.crd.Get(preserveUnknown) != nil) // by a script, to keep the CRD small
	if p.kind != "object" && p.properties == nil || p.elem != nil {
		return
	}
	if isCut {
		for _, property := range p.properties {
			p.names = append(p.names, property.field.JSON) // This copy can have no rule that reads them.
		}
		return
	}
	merged, required := fieldList(slices.Clone(written.Fields())), p.crd.Get("required").Strings()
	for _, property := range slices.Concat(p.properties, p.newlyEmbedded()) {
		name := property.field.JSON
		crd := written.Get(name)
		if len(m.path) == 0 && name == "metadata" || crd == nil && !m.isNew && (property.gated || m.scripts.mention(name)) {
			continue
		}
		m.path = append(m.path, "."+name)
		if crd == nil {
			m.differ(property.field.Node.Location(), p.crd, "lacks the field %s", m.here())
		}
		node, unknown := m.node(crd, property.schema, property.field)
		if p.names = append(p.names, unknown.names...); unknown.whole {
			p.names = append(p.names, name)
		}
		if !m.bare || !unknown.whole {
			merged.set(name, node)
		}
		required = m.require(p, property, required)
		m.path = m.path[:len(m.path)-1]
	}
	strangers := 0
	for _, crd := range written.Fields() {
		if p.declares(crd.Name) {
			continue
		}
		if strangers++; m.owns(p) && !slices.Contains(ownFields, crd.Name) && !m.scripts.mention(crd.Name) {
			at := cmp.Or(p.home, p.at).Node.Location()
			m.differ(at, crd, "has a field `%s` in %s that the Go type has not", crd.Name, m.here())
			m.Origins = append(m.Origins, Origin{Node: crd, At: at})
			merged.set(crd.Name, nil)
			required = slices.DeleteFunc(required, func(name string) bool { return name == crd.Name })
		}
	}
	doc, span := p.at.Node.Doc, p.at.Node.Span
	if p.open == toAnything && p.kind == "object" && strangers == 0 {
		p.whole = true // It has come to embed a type from elsewhere.
		i := slices.IndexFunc(p.embeds, func(e property) bool { return e.model == nil && !e.gated })
		if i >= 0 && m.isPure && p.crd.Get(preserveUnknown) == nil {
			m.differ(p.embeds[i].field.Node.Location(), p.crd, "lacks the fields of %s in %s", p.embeds[i].field.Name, m.here())
			p.fields.set(preserveUnknown, doc.NewPlain("true", span))
		}
	}
	if written != nil || len(merged) > 0 {
		p.fields.set("properties", p.at.Node.With(merged))
	}
	if !slices.Equal(required, p.crd.Get("required").Strings()) {
		list := doc.NewNode(source.Sequence, span)
		for _, name := range required {
			list.Add("", span, doc.NewText(name, span))
		}
		p.fields.set("required", list)
	}
}

// newlyEmbedded gives the fields of the inline types of Kubernetes of which the CRD has none.
func (p *place) newlyEmbedded() (fields []property) {
	for _, embedded := range p.embeds {
		if embedded.model != nil && !embedded.gated && !hasFieldOf(p.crd.Get("properties"), embedded.model) {
			fields = append(fields, fieldsOf(embedded.model, embedded.field)...)
		}
	}
	return slices.DeleteFunc(fields, func(field property) bool { return p.declares(field.field.JSON) })
}

// require gives the list of required fields with or without one.
func (m *merger) require(p *place, property property, required []string) []string {
	name := property.field.JSON
	is, certain := property.isRequired(m.version)
	isThere := p.crd.At("properties", name) != nil
	was := slices.Contains(required, name)
	isUnsure := !certain || p.open != closed && was || property.varies || p.crd.Get("required").Templated()
	if is == was || isThere && (isUnsure || m.scripts.mention(name)) {
		return required
	}
	if isThere {
		m.differ(property.field.Node.Location(), p.crd.At("properties", name), "has %s as %s", m.here(),
			map[bool]string{true: "optional", false: "required"}[is])
	}
	if is {
		return append(required, name)
	}
	return slices.DeleteFunc(required, func(other string) bool { return other == name })
}
