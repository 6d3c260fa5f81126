package schema

import (
	"slices"
	"sync"
)

// requestShape is all that a resource says about which fields of `request` exist.
type requestShape struct{ namespace, subresource, named bool }

var requestTypes sync.Map

// Request is the type of `request` for a resource, or for any resource if r is nil.
func Request(r *Resource) *Type {
	var shape requestShape
	if r != nil {
		shape = requestShape{
			// A Namespace is its own namespace.
			namespace:   r.Namespaced || r.Group == "" && r.Name == "namespaces",
			subresource: r.Subresource != "",
			named:       slices.Contains(r.Operations, "DELETE") || r.Subresource != "" || r.namesAPod(),
		}
	} else {
		shape.named = true
	}
	if t, ok := requestTypes.Load(shape); ok {
		return t.(*Type)
	}
	tr := &tree{adjust: shape.adjust}
	root := tr.newType(nil, "", definition{raw: map[string]any{"$ref": "io.k8s.api.admission.v1.AdmissionRequest"}})
	t, _ := requestTypes.LoadOrStore(shape, root)
	return t.(*Type)
}

func (s requestShape) adjust(_ *Type, fields []*Field) []*Field {
	for _, f := range fields {
		f.Presence = s.presence(f.path())
	}
	return fields
}

func (s requestShape) presence(path string) Presence {
	present := true
	switch path {
	case "userInfo.uid", "userInfo.extra":
		present = false
	case "namespace":
		present = s.namespace
	case "subResource", "requestSubResource":
		present = s.subresource
	case "name":
		if s.named && !s.subresource {
			return Validated // A generated name comes after mutation.
		}
		present = s.named
	}
	if present {
		return Always
	}
	return Optional
}

// NamespaceObject is the type of `namespaceObject`: a Namespace with part of its metadata.
func NamespaceObject() *Type { return namespaceObject() }

var namespaceObject = sync.OnceValue(func() *Type {
	tr := builtinTree(GVK{Version: "v1", Kind: "Namespace"})
	withheld := []string{"apiVersion", "kind", "metadata.managedFields", "metadata.ownerReferences", "metadata.selfLink"}
	tr.adjust = func(_ *Type, fields []*Field) []*Field {
		return slices.DeleteFunc(fields, func(f *Field) bool { return slices.Contains(withheld, f.path()) })
	}
	return tr.builtinRoot()
})

// Variable is the type of a host's variable, from an OpenAPI schema in which every property is always there.
// The schema can also have `x-cel-type: NAME` for an Opaque, and `x-cel-every-key: true` for Type.EveryKey.
// A property with `x-cel-optional: true` may be absent, and `title` names an object.
func Variable(name string, openAPI map[string]any) *Type {
	tr := &tree{variable: true, adjust: func(_ *Type, fields []*Field) []*Field {
		for _, f := range fields {
			if f.Presence = Always; f.definition.flag("x-cel-optional") {
				f.Presence = Optional
			}
		}
		return fields
	}}
	root := tr.newType(nil, "", definition{raw: openAPI})
	root.Name = name
	return root
}
