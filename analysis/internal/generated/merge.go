package generated

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"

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
	isPure  bool
	scripts *scripts
	// path is that of the value in hand, and isNew is set within a field that the CRD lacks.
	path  []string
	isNew bool
	// expanding are the models around that value. One that holds itself is not known from there on.
	expanding []*spec.Schema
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
		m.merged = m.withStatus(replacing(version, replacing(version.Get("schema"), node)))
		merged[i], c.Versions = m.merged, append(c.Versions, m.Version)
		sharesRule = sharesRule || slices.ContainsFunc(m.Origins, func(o Origin) bool { return o.Marker.IsRule() && o.Node != nil })
	}
	if len(c.Versions) == 0 || !sharesRule && !IsGenerated(crd) {
		return nil // It is written by hand.
	}
	c.frame = m.withScope(crd.Root, c.Versions)
	m.laterVersions(p, crd, roots)
	for _, v := range c.Versions {
		c.Differences = append(c.Differences, v.Differences...)
	}
	c.Overlay = sync.OnceValue(func() *source.Document { return withVersions(c.frame, merged) })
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
	if former := m.formerType(p); former != "" {
		m.differ(p.at.Node.Location(), cmp.Or(crd.Get("type"), crd), "has %s as %s", m.here(), former)
		m.Origins = append(m.Origins, Origin{Node: crd, At: p.at.Node.Location()})
		p.crd = nil
	}
	if p.crd == nil {
		defer func(was bool) { m.isNew = was }(m.isNew)
		m.isNew = true
		if s.model != nil && (m.bare || m.drafts) && !slices.Contains(m.expanding, s.model) {
			defer func(was []*spec.Schema) { m.expanding = was }(m.expanding)
			p.schema, m.expanding = s.expanded(p.at), append(m.expanding, s.model)
		}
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
	isGuess := p.kind == "" && p.open != closed || (p.kind == "object" || p.kind == "array") && p.open == toAnything
	if p.whole = isGuess && p.flag == ""; p.whole {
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

// owns reports whether all that a node of the CRD has must come from the Go code of the workspace, or from a script.
func (m *merger) owns(p *place) bool { return m.isPure && p.open == closed }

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
