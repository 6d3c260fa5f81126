package admission

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Fault gives the error that every request would get, as for a binding whose policy is missing, or nil.
func (c *Cluster) Fault() error {
	_, err := c.hooks()
	return err
}

// Definition gives the CRD of a kind, or nil if the cluster has none that was read from a file.
func (c *Cluster) Definition(kind kinds.Kind) *source.Document {
	if crd := c.definitions[schema.GroupKind(kind)]; crd != nil && crd.Origin != nil {
		return crd.Origin.Doc
	}
	return nil
}

// UnknownFields lists what the server would drop from an object as it decodes it. One that does not decode has none.
func (c *Cluster) UnknownFields(value map[string]any) (paths []fieldpath.Path) {
	e, _ := c.endpointOf(value)
	switch {
	case e == nil:
	case e.definition == nil:
		paths = kube.UnknownFields(value)
	default:
		pruned, _ := newCustomCodec(e.definition).prune(&unstructured.Unstructured{Object: runtime.DeepCopyJSON(value)})
		for _, path := range pruned {
			paths = append(paths, fieldpath.Parse(value, path))
		}
	}
	return paths
}

// AsStored gives an object with its defaults, and without what the server drops. It is not validated.
// A namespaced object that names no namespace is put in the given one.
func (c *Cluster) AsStored(value map[string]any, namespace string) (_ map[string]any, err error) {
	defer catchPanic(&err)
	kind := kube.KindOf(value)
	if kube.HasGoType(kind) && builtins.ResourceOf(kind) == nil {
		sent := &endpoint{kind: kind, codec: builtinCodec{kube.Scheme(kind.Group)}} // to a subresource
		object, _, err := sent.codec.decode(value)
		if err != nil {
			return nil, err
		}
		return sent.encode(object)
	}
	e, err := c.endpointOf(value)
	if err != nil {
		return nil, err
	}
	if !e.namespaced {
		namespace = ""
	} else if own := kube.NamespaceOf(value); own != "" {
		namespace = own
	}
	stored, err := e.store(value, namespace)
	if err != nil {
		return nil, err
	}
	return e.encode(stored)
}

// Listed gives the cluster's objects by kind, namespace and name.
func (c *Cluster) Listed() []Object {
	var objects []Object
	for _, e := range c.where(func(*entry) bool { return true }) {
		objects = append(objects, e.Object)
	}
	return objects
}
