package generated

import (
	"cmp"
	"fmt"
	"iter"
	"path/filepath"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/marker"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Loose makes a CRD for some rules that no overlay has, in which each has the schema that the Go code alone gives its value.
// That lacks the fields whose types are from elsewhere, and the result tells which rules may read one.
func (p *Project) Loose(rules []*marker.Marker) (crd *source.Document, blind map[*marker.Marker]*Unknowns) {
	var properties fieldList
	blind = map[*marker.Marker]*Unknowns{}
	for i, m := range rules {
		node, unknown := p.looseValue(m)
		if unknown.areReadBy(m.Value) {
			blind[m] = &unknown
		}
		list, fields := node.With([]*source.Node{m.Value}), fieldList(slices.Clone(node.Fields()))
		list.Kind = source.Sequence
		fields.set(marker.Validations, list)
		properties.set(fmt.Sprint("value", i), node.With(fields))
	}
	schema := map[string]any{"openAPIV3Schema": map[string]any{"type": "object"}}
	frame := source.NewFile("", source.Format(map[string]any{
		"apiVersion": kinds.CRD.Group + "/v1", "kind": kinds.CRD.Kind,
		"spec": map[string]any{"versions": []any{map[string]any{"schema": schema}}},
	})).Documents()[0]
	frame.Partial = false
	version := frame.Root.At("spec", "versions", 0)
	root := version.At("schema", "openAPIV3Schema")
	root = replacing(root, root.With(properties).As("properties"))
	return withVersions(frame.Root, []*source.Node{replacing(version, replacing(version.Get("schema"), root))}), blind
}

// looseValue gives the schema of a rule's self, with no rules in it. It has no type if that is not known.
func (p *Project) looseValue(m *marker.Marker) (*source.Node, Unknowns) {
	holder := p.outermost(m.Decl)
	s := new(p.declared(holder))
	if m.OnItems {
		s = cmp.Or(s.elem, &schema{open: toAnything})
	}
	isRoot := !m.OnItems && p.isRoot(holder)
	merger := &merger{Version: &Version{}, merging: merging{bare: true}, version: marker.Newest, scripts: p.scripts}
	if !isRoot {
		merger.path = []string{".self"}
	}
	node, unknown := merger.node(nil, s, holder)
	if unknown.whole {
		return m.Value.With(nil), unknown
	} else if isRoot {
		node = replacing(node, node.Doc.NewPlain("true", node.Span).As("x-kubernetes-embedded-resource"))
	}
	return node, unknown
}

// outermost gives the struct whose fields a rule on a declaration sees: that in which it is inline, or else itself.
func (p *Project) outermost(decl *marker.Decl) *marker.Decl {
	for range 8 { // Go forbids a loop, but the code need not compile.
		holder := p.inlinerOf(decl)
		if holder == nil {
			break
		}
		decl = holder
	}
	return decl
}

func (p *Project) inlinerOf(decl *marker.Decl) *marker.Decl {
	for _, file := range p.packageOf(decl.File).files {
		for _, holder := range file.Types {
			if slices.ContainsFunc(holder.Type.Fields, func(field *marker.Decl) bool {
				return field.JSON == "" && (field == decl || field.Type.Form == marker.Named && p.resolve(field.Type, file) == decl)
			}) {
				return holder
			}
		}
	}
	return nil
}

// Drafts yields CRDs until each rule of a file that is wanted has been in one. They hold the half-typed rules too.
func (p *Project) Drafts(file *source.File, wanted func(*marker.Marker) bool) iter.Seq[*source.Document] {
	return func(yield func(*source.Document) bool) {
		rest := slices.DeleteFunc(slices.Clone(marker.Of(file).Rules), func(m *marker.Marker) bool {
			return m.Value == nil || m.Decl == nil || !wanted(m)
		})
		if len(rest) == 0 {
			return
		}
		for _, kind := range kindsUsing(p.rootsNear(filepath.Dir(file.Path)), file) {
			for c := range p.copies(kind, merging{drafts: true}) {
				for _, v := range c.Versions {
					before := len(rest)
					rest = slices.DeleteFunc(rest, func(m *marker.Marker) bool {
						return slices.ContainsFunc(v.Origins, func(o Origin) bool { return o.Marker == m })
					})
					if len(rest) < before && !yield(v.Overlay()) || len(rest) == 0 {
						return
					}
				}
				break // The other copies of a kind have the same types.
			}
		}
		loose, _ := p.Loose(rest)
		yield(loose)
	}
}
