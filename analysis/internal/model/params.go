package model

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/lookup"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// anyNamespace is in the keys for a reference that names no namespace.
const anyNamespace = "*"

// byReference has a key for each way in which a paramRef can pick an object: by name, by a label, or by any selector.
var byReference = &workspace.Index{Keys: func(doc *source.Document, in workspace.Searcher) []string {
	picks := append([]string{""}, in.Names(doc)...)
	for _, label := range doc.Root.At("metadata", "labels").Fields() {
		picks = append(picks, label.Name+"="+label.Str())
	}
	var keys []string
	for _, pick := range picks {
		keys = append(keys, anyNamespace+"/"+pick, doc.Namespace+"/"+pick)
	}
	return keys
}}

// Params finds the objects that some of the policy's bindings refer to. It accepts nil.
func (p *Policy) Params(world *lookup.World, bindings []*Binding) []*source.Document {
	kind, ok := p.ParamKind()
	if !ok {
		return nil
	}
	var params []*source.Document
	seen := map[*source.Document]bool{}
	for _, binding := range bindings {
		for _, doc := range binding.params(world, kinds.Kind(kind.GroupKind())) {
			if !seen[doc] {
				params, seen[doc] = append(params, doc), true
			}
		}
	}
	return params
}

func (b *Binding) params(world *lookup.World, kind kinds.Kind) []*source.Document {
	reference := b.ParamRef()
	if b.IsParam() {
		return []*source.Document{b.Doc}
	} else if reference == nil {
		return nil
	}
	name, selector := reference.Get("name").Str(), reference.Get("selector")
	pick := name
	if wanted := selector.Get("matchLabels").Fields(); name == "" && len(wanted) > 0 {
		pick = wanted[0].Name + "=" + wanted[0].Str()
	}
	namespaces := []string{anyNamespace}
	if namespace := reference.Get("namespace").Str(); namespace != "" {
		namespaces = []string{namespace, ""} // An object that names none may be put anywhere.
	}
	var found []*source.Document
	for _, namespace := range namespaces {
		q := workspace.Query{Kind: kind, By: byReference, Key: namespace + "/" + pick, Keep: workspace.NearestOfEachName}
		found = append(found, world.Search(b.Doc.File, q)...)
	}
	workspace.SortByDistance(found, b.Doc.File.Path)
	named := map[string]bool{}
	return slices.DeleteFunc(found, func(doc *source.Document) bool {
		if name == "" && !Selects(selector, doc) || len(namespaces) > 1 && named[doc.Name] {
			return true
		}
		named[doc.Name] = true
		return false
	})
}

// Selects reports whether a label selector picks a document. One that is missing or malformed picks nothing.
func Selects(node *source.Node, doc *source.Document) bool {
	has := labels.Set{}
	for _, label := range doc.Root.At("metadata", "labels").Fields() {
		has[label.Name] = label.Str()
	}
	selector := SelectorOf(node)
	return selector != nil && selector.Matches(has)
}

// SelectorOf reads a label selector. It gives nil for one that is missing or malformed.
func SelectorOf(node *source.Node) labels.Selector {
	var spelt metav1.LabelSelector
	fields, ok := node.Value().(map[string]any)
	if !ok || runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &spelt) != nil {
		return nil
	}
	selector, _ := metav1.LabelSelectorAsSelector(&spelt)
	return selector
}
