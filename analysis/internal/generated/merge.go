package generated

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// merging says how types are laid over a CRD.
type merging struct {
	// keepsAll removes nothing that the CRD has.
	keepsAll bool
	// drafts also puts in the rules that are half typed, or that read what is not known.
	drafts bool
	// bare puts in no rule, and no field whose schema is a guess.
	bare bool
}

// A merger walks one CRD beside its types.
type merger struct {
	*Version
	merging
	version int
	// isPure is set if the CRD is controller-gen's own work, so that what no marker gives is left over from an earlier run.
	isPure bool
	// scripts gives the text of those that change CRDs.
	scripts func() string
	// path is that of the value in hand, and isNew is set within a field that the CRD lacks.
	path  []string
	isNew bool
}

// merge gives nil unless a CRD was generated from some of the roots.
func (p *Project) merge(crd *source.Document, roots []*marker.Decl, how merging) *Copy {
	c, m := &Copy{Doc: crd}, &merger{merging: how, version: assumedVersion, scripts: p.scripts}
	if minor, known := GeneratorVersion(crd); known {
		m.version = minor
	}
	m.isPure = !how.keepsAll && crd.Root.At("metadata", "annotations", versionAnnotation) != nil && !p.view.HasCRDGenerator()
	merged, sharesRule := slices.Clone(crd.Root.At("spec", "versions").Items()), false
	for i, version := range merged {
		root, written := p.nearestRoot(roots, version), version.At("schema", "openAPIV3Schema")
		if root == nil || written.Get("properties") == nil {
			continue
		}
		m.Version = &Version{Copy: c, Root: root, Files: p.filesOf(root), written: version}
		node, _ := m.node(written, new(p.named(root)), root)
		m.merged = replacing(version, replacing(version.Get("schema"), node))
		merged[i], c.Versions, c.Differences = m.merged, append(c.Versions, m.Version), append(c.Differences, m.Differences...)
		sharesRule = sharesRule || slices.ContainsFunc(m.Origins, func(o Origin) bool { return o.Marker.IsRule() && o.Node != nil })
	}
	if len(c.Versions) == 0 || !sharesRule && !IsGenerated(crd) {
		return nil // It is written by hand.
	}
	c.Overlay = sync.OnceValue(func() *source.Document { return withVersions(crd, merged) })
	return c
}

// nearestRoot picks the type of a version. A repository may hold several projects with the same kinds.
func (p *Project) nearestRoot(roots []*marker.Decl, version *source.Node) (nearest *marker.Decl) {
	distance := func(root *marker.Decl) int {
		return workspace.FoldersApart(root.File.Source.Path, version.Doc.File.Path)
	}
	for _, root := range roots {
		if p.packageOf(root.File).version == version.Get("name").Str() && (nearest == nil || distance(root) < distance(nearest)) {
			nearest = root
		}
	}
	return nearest
}

// replacing gives a map with one field in place of that of the same name.
func replacing(holder, field *source.Node) *source.Node {
	fields := fieldList(slices.Clone(holder.Fields()))
	fields.set(field.Name, field)
	return holder.With(fields)
}

// A fieldList is the fields of a map in the making.
type fieldList []*source.Node

func (l fieldList) get(name string) *source.Node {
	if i := slices.IndexFunc(l, func(field *source.Node) bool { return field.Name == name }); i >= 0 {
		return l[i]
	}
	return nil
}

// set removes the field if the value is nil.
func (l *fieldList) set(name string, value *source.Node) {
	if value != nil && value.Name != name {
		value = value.As(name)
	}
	switch i := slices.IndexFunc(*l, func(field *source.Node) bool { return field.Name == name }); {
	case i >= 0 && value == nil:
		*l = slices.Delete(*l, i, i+1)
	case i >= 0:
		(*l)[i] = value
	case value != nil:
		*l = append(*l, value)
	}
}

// A place is one node of a CRD's schema while it is merged.
type place struct {
	*schema
	// crd is nil for a new one. at is the nearest declaration.
	crd    *source.Node
	at     *marker.Decl
	fields fieldList
	Unknowns
}

// node gives a node of the CRD, which may be nil, as the types would now have it.
func (m *merger) node(crd *source.Node, s *schema, around *marker.Decl) (*source.Node, Unknowns) {
	p := &place{schema: s, crd: crd, at: cmp.Or(s.decl, around)}
	name, written := "", crd.Get("type").Str()
	if crd != nil {
		name = crd.Name
	}
	if s.kind != "" && written != "" && s.kind != written && !s.open && !crd.Get("type").Templated() && !m.isScripted(p) {
		m.differ(p.at.Node.Location(), crd.Get("type"), "has %s as %s", m.here(), diag.Indefinite(written))
		m.Origins = append(m.Origins, Origin{Node: crd, At: p.at.Node.Location()})
		p.crd = nil
	}
	if p.crd == nil {
		defer func(was bool) { m.isNew = was }(m.isNew)
		m.isNew = true
		p.start()
	} else {
		p.fields = slices.Clone(crd.Fields())
	}
	// Where the two disagree in a way that is not understood, only the rules are tied.
	if p.crd == nil || s.kind == "" || s.kind == written {
		m.keywords(p)
		m.elements(p)
		m.properties(p)
	}
	m.rules(p)
	return p.at.Node.WrittenBy(author{s}, name, p.fields), p.Unknowns
}

// start gives a new node what its Go type implies.
func (p *place) start() {
	doc, span := p.at.Node.Doc, p.at.Node.Span
	for _, field := range [][2]string{{"description", p.at.Doc}, {"type", p.kind}, {"format", p.format}} {
		if field[1] != "" {
			p.fields.set(field[0], doc.NewText(field[1], span))
		}
	}
	if p.whole = p.open && p.flag == "" && (p.kind == "" || p.kind == "object" || p.kind == "array"); p.whole {
		p.fields.set(preserveUnknown, doc.NewPlain("true", span))
	} else if p.flag != "" {
		p.fields.set(p.flag, doc.NewPlain("true", span))
	}
}

func (m *merger) elements(p *place) {
	key := "additionalProperties"
	if p.kind == "array" || p.crd.Get("items") != nil {
		key = "items"
	}
	if written := p.crd.Get(key); p.elem != nil && (p.crd == nil || written.Fields() != nil) {
		m.path = append(m.path, "[]")
		node, unknown := m.node(written, p.elem, p.at)
		m.path, p.whole, p.names = m.path[:len(m.path)-1], p.whole || unknown.whole, unknown.names
		p.fields.set(key, node)
	}
}

// ownFields are those of a whole object that controller-gen writes the same whatever the types say.
var ownFields = []string{"apiVersion", "kind", "metadata"}

func (m *merger) properties(p *place) {
	written := p.crd.Get("properties")
	isCut := p.crd != nil && written == nil && (p.kind == "" || p.crd.Get(preserveUnknown) != nil) // by a script, to keep the CRD small
	if p.kind != "object" && p.properties == nil || p.elem != nil || isCut {
		return
	}
	merged, required := fieldList(slices.Clone(written.Fields())), p.crd.Get("required").Strings()
	for _, property := range p.properties {
		name := property.field.JSON
		crd := written.Get(name)
		if len(m.path) == 0 && name == "metadata" || crd == nil && !m.isNew && (property.gated || m.mentions(name)) {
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
		if slices.ContainsFunc(p.properties, func(own property) bool { return own.field.JSON == crd.Name }) {
			continue
		}
		if strangers++; m.owns(p) && !slices.Contains(ownFields, crd.Name) && !m.mentions(crd.Name) {
			at := cmp.Or(p.home, p.at).Node.Location()
			m.differ(at, crd, "has a field `%s` in %s that the Go type has not", crd.Name, m.here())
			m.Origins = append(m.Origins, Origin{Node: crd, At: at})
			merged.set(crd.Name, nil)
			required = slices.DeleteFunc(required, func(name string) bool { return name == crd.Name })
		}
	}
	p.whole = p.whole || p.open && p.kind == "object" && strangers == 0 // It has come to embed a type from elsewhere.
	doc, span := p.at.Node.Doc, p.at.Node.Span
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

// require gives the list of required fields with or without one.
func (m *merger) require(p *place, property property, required []string) []string {
	name := property.field.JSON
	is, certain := property.isRequired(m.version)
	isThere := p.crd.At("properties", name) != nil
	if was := slices.Contains(required, name); is == was ||
		isThere && (!certain || p.open && was || property.varies || p.crd.Get("required").Templated() || m.mentions(name)) {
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

// owns reports whether all that a node of the CRD has must come from the Go code of the workspace, or from a script.
func (m *merger) owns(p *place) bool { return m.isPure && !p.open }

// mentions reports whether a script that changes CRDs has a word in it.
func (m *merger) mentions(word string) bool { return strings.Contains(m.scripts(), word) }

func (m *merger) isScripted(p *place) bool { return p.at.JSON != "" && m.mentions(p.at.JSON) }

// here names the value in hand.
func (m *merger) here() string {
	if len(m.path) == 0 {
		return "the whole object"
	}
	return "`" + strings.Join(m.path, "")[1:] + "`"
}

// differ notes a difference, unless it is only part of a new field.
func (m *merger) differ(at source.Location, in *source.Node, format string, args ...any) {
	if !m.isNew {
		m.Differences = append(m.Differences, Difference{at, in.Head(), fmt.Sprintf(format, args...)})
	}
}
