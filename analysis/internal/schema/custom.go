package schema

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// customKinds is what the documents of a catalog add to the built-in tables.
type customKinds struct {
	resources []*Resource
	types     map[GVK]func() *Type
	owners    map[kubeschema.GroupResource]*source.Document
}

var scaleKind = GVK{Group: "autoscaling", Version: "v1", Kind: "Scale"}

// Usable is false for a copy of a CRD that lacks a part, or a schema for one of its versions. It never hides a usable one.
func Usable(doc *source.Document) bool {
	return !doc.GroupKind().IsCRD() || !doc.IsFragment() && doc.MissingParts() == 0 &&
		!slices.ContainsFunc(doc.Root.At("spec", "versions").Items(), func(version *source.Node) bool {
			root := version.At("schema", "openAPIV3Schema")
			return root.Get("type") == nil && root.Get("x-kubernetes-preserve-unknown-fields") == nil
		})
}

func newCustomKinds() *customKinds {
	return &customKinds{types: map[GVK]func() *Type{}, owners: map[kubeschema.GroupResource]*source.Document{}}
}

func readCustomKinds(doc *source.Document) *customKinds {
	kinds := newCustomKinds()
	switch {
	case doc.GroupKind().IsCRD():
		kinds.addCRD(doc)
	case definesConstraints(doc):
		kinds.addType(ConstraintKind(doc), func() *Type { return OfConstraints(doc) })
	case doc.Root.Get("openapi") != nil:
		kinds.addOpenAPI(doc)
	}
	return kinds
}

// merge adds what a document defines, and no earlier one has.
func (k *customKinds) merge(other *customKinds, doc *source.Document) {
	for _, r := range other.resources {
		if !k.add(r) && doc.GroupKind().IsCRD() {
			return
		}
	}
	for kind, build := range other.types {
		k.addType(kind, build)
	}
}

// add refuses a resource that a nearer document has defined, in any version.
func (k *customKinds) add(r *Resource) bool {
	name := r.GVR().GroupResource()
	if owner := k.owners[name]; owner != nil && owner != r.Source {
		return false
	}
	k.owners[name] = r.Source
	k.resources = append(k.resources, r)
	return true
}

func (k *customKinds) addType(kind GVK, build func() *Type) {
	if k.types[kind] == nil {
		k.types[kind] = sync.OnceValue(build)
	}
}

func (k *customKinds) addCRD(doc *source.Document) {
	spec := doc.Root.Get("spec")
	names := spec.Get("names")
	if names.Get("plural").Str() == "" || names.Get("kind").Str() == "" {
		return // A patch of a CRD defines nothing.
	}
	for index, version := range spec.Get("versions").Items() {
		if version.Get("served").Value() == false {
			continue
		}
		kind := GVK{Group: spec.Get("group").Str(), Version: version.Get("name").Str(), Kind: names.Get("kind").Str()}
		r := &Resource{
			Group: kind.Group, Version: kind.Version, Name: names.Get("plural").Str(), Kind: kind,
			Namespaced: spec.Get("scope").Str() != "Cluster",
			Singular:   cmp.Or(names.Get("singular").Str(), strings.ToLower(kind.Kind)),
			ShortNames: names.Get("shortNames").Strings(),
			Operations: []string{"CREATE", "UPDATE", "DELETE"},
			Source:     doc,
		}
		k.add(r)
		if version.At("subresources", "scale") != nil {
			k.add(r.updatedThrough("scale", scaleKind))
		}
		if version.At("subresources", "status") != nil {
			k.add(r.updatedThrough("status", kind))
		}
		if version.At("schema", "openAPIV3Schema") != nil {
			k.addType(kind, func() *Type { return versionRoot(doc, index, &tree{resource: r}) })
		}
	}
}

func (r *Resource) updatedThrough(subresource string, kind GVK) *Resource {
	return &Resource{
		Group: r.Group, Version: r.Version, Name: r.Name, Subresource: subresource, Kind: kind,
		Namespaced: r.Namespaced, Operations: []string{"UPDATE"}, Source: r.Source,
	}
}

func versionRoot(crd *source.Document, index int, tr *tree) *Type {
	spec := crd.Root.Get("spec")
	version := definition{node: spec.At("versions", index)}
	version.raw, _ = version.node.Value().(map[string]any) // The document's own Value would stay for as long as it does.
	tr.custom, tr.dropsStatus = true, version.child("subresources").child("status").raw != nil
	root := tr.newType(nil, "", version.child("schema").child("openAPIV3Schema"))
	root.Name = spec.At("names", "kind").Str()
	if root.Kind == Any && !tr.rules {
		root.Kind = Object // Whatever it preserves, a resource has its metadata.
	}
	return root
}
