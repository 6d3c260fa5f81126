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
