package generated

import (
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	models "github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A schema is what the Go code says of one value. Copies share their parts, so a part is copied before it is changed.
type schema struct {
	// kind is the `type`, or "" where that is not known. format is what the Go type implies.
	kind, format string
	// decl is the field that has the value, or else its type. It is nil for a string in a list, and the like.
	decl       *marker.Decl
	properties []property
	elem       *schema
	keywords   []*marker.Marker
	// rules are in controller-gen's order.
	rules []rule
	open  openness
	// varies is set if the variants of a CRD differ in its keywords.
	varies bool
	// model is set for a type of Kubernetes. embeds are the inline fields whose types are from outside the workspace.
	model  *spec.Schema
	embeds []property
	// flag is a keyword that a well-known type has, and that stands in for its `type`.
	flag string

	// home is the struct that takes a new rule, and bounds is where a maximum goes. Either may be empty.
	home   *marker.Decl
	bounds slot
	// isEvident is set if controller-gen knows the `type` when it reads the next markers. If not, it refuses a bound.
	isEvident bool
}

// An openness tells what may add to a schema besides the Go code of the workspace.
type openness int

const (
	closed openness = iota
	// toBuiltin is for Kubernetes' own types, which have no markers for rules.
	toBuiltin
	toAnything
)

type slot struct {
	decl    *marker.Decl
	onItems bool
}

type property struct {
	*schema
	field *marker.Decl
	// optionalByDefault is its package's setting, and gated is set if only some variants of a CRD have it.
	optionalByDefault, gated bool
}

type rule struct {
	*marker.Marker
	// unsure is set if only some versions of controller-gen take it.
	unsure bool
}

var basicTypes = map[string]schema{
	"string": {kind: "string"}, "bool": {kind: "boolean"}, "float32": {kind: "number"}, "float64": {kind: "number"},
	"int": {kind: "integer"}, "int8": {kind: "integer"}, "int16": {kind: "integer"}, "byte": {kind: "integer"},
	"uint": {kind: "integer"}, "uint8": {kind: "integer"}, "uint16": {kind: "integer"},
	"int32": {kind: "integer", format: "int32"}, "uint32": {kind: "integer", format: "int32"}, "rune": {kind: "integer", format: "int32"},
	"int64": {kind: "integer", format: "int64"}, "uint64": {kind: "integer", format: "int64"},
}

const (
	intOrString     = "x-kubernetes-int-or-string"
	preserveUnknown = "x-kubernetes-preserve-unknown-fields"
)

// named gives the schema of a declared type. One that holds itself is not known from there on.
func (p *Project) named(decl *marker.Decl) schema {
	if len(p.within) > 0 {
		user := p.within[len(p.within)-1]
		p.uses[user] = append(p.uses[user], decl)
	}
	if known := p.schemas[decl]; known != nil {
		return *known
	}
	p.schemas[decl], p.within = &schema{open: toAnything}, append(p.within, decl)
	s := p.declared(decl)
	p.schemas[decl], p.within = &s, p.within[:len(p.within)-1]
	return s
}

// declared gives the schema of a type or a field, with its markers.
func (p *Project) declared(decl *marker.Decl) schema {
	var s schema
	if !decl.Has(marker.Schemaless) {
		s = p.written(decl.Type, decl.File)
	}
	if p.marshalsItself(decl) {
		// Which of its fields and markers count depends on the method, and on the version.
		s.kind, s.open, s.model, s.embeds = "", toAnything, nil, nil
	}
	if s.decl, s.varies = decl, s.varies || decl.Varies; s.isEvident {
		s.bounds = slot{decl: decl}
	}
	if decl.Type.Form == marker.Struct {
		s.home = decl
	}
	if s.elem != nil {
		s.elem = new(*s.elem)
		if s.elem.isEvident && decl.Type.Form == marker.Slice {
			s.elem.bounds = slot{decl, true}
		}
	}
	s.annotate(decl.Markers, IsReadPast(decl))
	return s
}

// IsReadPast reports whether a type is an alias whose markers count only where another package uses it.
func IsReadPast(decl *marker.Decl) bool {
	return decl != nil && decl.IsAlias && basicTypes[decl.Type.Name].kind == ""
}

// RequiredAmong finds, among the names in ExactlyOneOf or one of its kin, that of a field which is required. It may give nil.
func (p *Project) RequiredAmong(m *marker.Marker) *source.Node {
	if m.OneOf == nil || m.Decl == nil {
		return nil
	}
	for _, field := range m.Decl.Type.Fields {
		required, certain := property{field: field, optionalByDefault: p.packageOf(field.File).optional}.isRequired(assumedVersion)
		if i := slices.Index(m.OneOf.Strings(), field.JSON); i >= 0 && required && certain {
			return m.OneOf.Children[i]
		}
	}
	return nil
}

func (p *Project) marshalsItself(decl *marker.Decl) bool {
	pkg := p.packageOf(decl.File)
	return pkg.types[decl.Name] == decl &&
		slices.ContainsFunc(pkg.files, func(file *marker.File) bool { return slices.Contains(file.Marshalers, decl.Name) })
}

// annotate adds markers. Their rules go before those of the type that they stand on.
func (s *schema) annotate(markers []*marker.Marker, unsure bool) {
	var own, onItems []rule
	for _, m := range markers {
		target := s
		if m.OnItems {
			target = s.elem
		}
		switch {
		case target == nil || m.IsRule() && m.Fault != nil && !m.Fault.Refused:
		case m.IsRule() && m.OnItems:
			onItems = append(onItems, rule{m, unsure})
		case m.IsRule():
			own = append(own, rule{m, unsure})
		case unsure:
			target.varies = true
		case m.Keyword == "type" && m.Value.Str() != target.kind:
			target.kind, target.format, target.properties, target.elem = m.Value.Str(), "", nil, nil
			target.open, target.model, target.embeds = toAnything, nil, nil
		default:
			target.keywords = append(slices.Clip(target.keywords), m)
		}
	}
	if s.rules = append(own, s.rules...); s.elem != nil {
		s.elem.rules = append(onItems, s.elem.rules...)
	}
}

// written gives the schema of a type as it is written in a file.
func (p *Project) written(e *marker.Expr, in *marker.File) schema {
	switch e.Form {
	case marker.Slice:
		if e.IsBytes() {
			return schema{kind: "string", format: "byte", isEvident: true}
		}
		return schema{kind: "array", elem: new(p.written(e.Elem, in)), isEvident: true}
	case marker.Map:
		return schema{kind: "object", elem: new(p.written(e.Elem, in)), isEvident: true}
	case marker.Struct:
		return p.structOf(e, in)
	case marker.Named:
		if basic, isBasic := basicTypes[e.Name]; isBasic && e.Package == "" {
			basic.isEvident = true
			return basic
		} else if decl := p.resolve(e, in); decl != nil {
			s := p.named(decl)
			s.isEvident = s.isEvident && e.Package == "" && s.kind != "object" && s.kind != "array"
			return s
		} else if name := modelName(e, in); name != "" {
			return builtinSchema(name)
		}
	}
	return schema{open: toAnything}
}

func (p *Project) structOf(e *marker.Expr, in *marker.File) schema {
	s := schema{kind: "object", isEvident: true}
	for _, field := range e.Fields {
		if field.JSON == "" && modelName(field.Type, in) == models.TypeMetaModel {
			continue // The server gives every object these fields.
		}
		own := p.declared(field)
		if field.JSON != "" {
			s.add(property{&own, field, p.packageOf(in).optional, field.Gated})
			continue
		}
		for _, inlined := range own.properties {
			inlined.gated = inlined.gated || field.Gated
			s.add(inlined)
		}
		s.embeds = slices.Concat(s.embeds, own.embeds)
		switch {
		case own.model != nil, own.open == toAnything && own.kind == "" && own.properties == nil:
			s.embeds = append(s.embeds, property{schema: &own, field: field, gated: field.Gated})
		case own.open == toBuiltin && own.embeds == nil:
			own.open = toAnything // It marshals itself, as a Duration does, and now so does the struct.
		}
		s.open, s.varies = max(s.open, own.open), s.varies || own.varies
		s.keywords, s.rules = slices.Concat(s.keywords, own.keywords), slices.Concat(own.rules, s.rules)
	}
	for _, embedded := range s.embeds {
		for _, own := range s.properties {
			if embedded.model != nil && hasField(embedded.model, own.field.JSON) {
				s.add(property{schema: &schema{}, field: own.field})
			}
		}
	}
	return s
}

// add keeps the rules of two fields of one name. controller-gen merges the rest in ways that are left to the CRD.
func (s *schema) add(added property) {
	i := slices.IndexFunc(s.properties, func(other property) bool { return other.field.JSON == added.field.JSON })
	if i < 0 {
		s.properties = append(s.properties, added)
		return
	}
	merged := *s.properties[i].schema
	merged.open, merged.varies, merged.rules = toAnything, true, slices.Concat(added.rules, merged.rules)
	s.properties[i].schema = &merged
}

func (s *schema) declares(field string) bool {
	return slices.ContainsFunc(s.properties, func(own property) bool { return own.field.JSON == field })
}

// isRequired tells whether a version of controller-gen requires a field. It reports false twice if that is not certain.
func (p property) isRequired(version int) (required, certain bool) {
	has := func(keyword string, isKubebuilders bool) bool {
		return slices.ContainsFunc(p.field.Markers, func(m *marker.Marker) bool {
			return m.Keyword == keyword && strings.HasPrefix(m.Name(), "kubebuilder:") == isKubebuilders
		})
	}
	isUnsure := slices.ContainsFunc(p.field.Markers, func(m *marker.Marker) bool {
		return (m.Keyword == marker.Optional || m.Keyword == marker.Required) && m.Since > version
	})
	switch {
	case isUnsure:
		return false, false
	case has(marker.Optional, true):
		return false, true
	case has(marker.Required, true):
		return true, version >= explicitWins
	case has(marker.Optional, false):
		return false, true
	case has(marker.Required, false):
		return true, true
	case p.optionalByDefault || p.field.OmitEmpty:
		return false, true
	}
	return !p.field.OmitZero, !p.field.OmitZero || version >= omitZeroCounts
}
