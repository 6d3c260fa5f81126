package scaffold

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// documents are those that a test may use, indexed so that each policy of a long file costs the same.
type documents struct {
	own      []*source.Document // the file's, or those that its chart or kustomization renders
	isOwn    map[*source.Document]bool
	byKind   map[kinds.Kind][]*source.Document
	bindings map[kinds.Kind]map[string][]*model.Binding // by the policy that they name
}

func (d *draft) setOwn(own []*source.Document) {
	d.documents = documents{
		own: own, isOwn: map[*source.Document]bool{},
		byKind: map[kinds.Kind][]*source.Document{}, bindings: map[kinds.Kind]map[string][]*model.Binding{},
	}
	for _, doc := range own {
		d.isOwn[doc] = true
	}
}

// find lists the documents of a kind that a test can use, nearest first.
func (d *draft) find(kind kinds.Kind) []*source.Document {
	if _, known := d.byKind[kind]; !known {
		d.byKind[kind] = slices.DeleteFunc(slices.Concat(d.own, d.World.All(kind)), func(doc *source.Document) bool {
			return doc.GroupKind() != kind || doc.Partial || doc.Err != nil || d.Environment.World.IsPatch(doc.File.Path)
		})
	}
	return d.byKind[kind]
}

// named finds the nearest object of a name, or gives nil. An empty namespace stands for any.
func (d *draft) named(kind kinds.Kind, namespace, name string) *source.Document {
	for _, doc := range d.find(kind) {
		if name != "" && doc.Name == name && (namespace == "" || doc.Namespace == namespace) {
			return doc
		}
	}
	return nil
}

// bindingsOf lists those of the kind that a policy needs, and that call it by a name, nearest first.
func (d *draft) bindingsOf(policy *source.Document, name string) []*model.Binding {
	kind := model.PolicyOf(policy).BindingKind()
	if d.bindings[kind] == nil {
		byName := map[string][]*model.Binding{}
		for _, doc := range d.find(kind) {
			binding := model.BindingOf(doc)
			byName[binding.Bound()] = append(byName[binding.Bound()], binding)
		}
		d.bindings[kind] = byName
	}
	return d.bindings[kind][name]
}
