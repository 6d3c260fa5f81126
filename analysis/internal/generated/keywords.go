package generated

import (
	"reflect"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

const listMapKeys = "x-kubernetes-list-map-keys"

// keywords sets what the markers say of a value, and removes what none says any more.
func (m *merger) keywords(p *place) {
	// controller-gen moves a keyword that two types give into an allOf.
	if p.crd.Get("allOf") != nil || p.varies && p.crd != nil {
		return
	}
	for i, given := range p.keywords {
		isLater := slices.ContainsFunc(p.keywords[:i], func(other *marker.Marker) bool { return other.Keyword == given.Keyword })
		if marker.IsKeyword(given.Keyword) && !isLater {
			m.keyword(p, p.markersOf(given.Keyword))
		}
	}
	for _, written := range p.crd.Fields() {
		switch name := written.Name; {
		case !m.owns(p) || !marker.IsKeyword(name) || name == marker.Validations || name == "type" || name == "format":
		case m.version > marker.Newest: // It may know more markers.
		case m.version >= requiredNonEmpty && p.markersOf(marker.Required) != nil && strings.HasPrefix(name, "min"):
		case p.markersOf(name) != nil || name == "enum" && p.markersOf(marker.ConstEnum) != nil || m.scripts.maySet(name, m.path):
		default:
			m.differ(p.at.Node.Location(), written, "has a `%s` on %s that no marker gives", name, m.here())
			m.Origins = append(m.Origins, Origin{Node: written, At: p.at.Node.Location()})
			p.fields.set(name, nil)
		}
	}
}

func (s *schema) markersOf(keyword string) (markers []*marker.Marker) {
	for _, given := range s.keywords {
		if given.Keyword == keyword {
			markers = append(markers, given)
		}
	}
	return markers
}

// keyword merges the markers of one keyword. Of those on one declaration, the last wins.
func (m *merger) keyword(p *place, markers []*marker.Marker) {
	last := markers[len(markers)-1]
	name, value, written := last.Keyword, last.Value, p.crd.Get(last.Keyword)
	if slices.ContainsFunc(markers, func(other *marker.Marker) bool {
		return other.Value == nil || other.Decl != last.Decl || other.Since > m.version || other.Since != last.Since
	}) {
		return
	}
	if name == listMapKeys {
		value = value.Doc.NewNode(source.Sequence, value.Span)
		for _, key := range markers {
			if !slices.Contains(value.Strings(), key.Value.Text) {
				value.Children = append(value.Children, key.Value)
			}
		}
	} else if p.kind == "array" && value.Kind == source.Mapping && len(value.Children) == 0 {
		value = value.Doc.NewNode(source.Sequence, value.Span)
	}
	given := value.Value()
	isOmitted := given == false && name != "default" || given == "" && name != "default"
	same := reflect.DeepEqual(given, written.Value()) || written == nil && isOmitted
	switch {
	case same && written == nil:
		return
	case same:
	case written.Templated() || written != nil && (m.scripts.maySet(name, m.path) || name == "enum" && p.open != closed):
		return
	case name == "default" && p.crd != nil && p.kind != "object" && value.Kind == source.Mapping && len(value.Children) == 0:
		return // Versions of controller-gen differ on what `{}` is.
	case written == nil:
		m.differ(last.Heading(), p.crd, "lacks the `%s` on %s", name, m.here())
	default:
		m.differ(last.Heading(), written, "has another `%s` on %s", name, m.here())
	}
	m.Origins = append(m.Origins, Origin{Node: written, Marker: last, At: last.Location, Same: same})
	p.fields.set(name, value)
}
