package kyvernotest

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// lookups are the objects that `resource` finds.
type lookups struct {
	objects []*resource
	// isCluster is set for clusterResources. The other source, a Context, has a poorer List.
	isCluster bool
}

// asWritten reads the objects of a Context, which get no namespace and keep their integers.
func asWritten(docs []*source.Document) (all []*resource) {
	for _, doc := range docs {
		all = append(all, &resource{unstructured.Unstructured{Object: doc.Value()}, doc})
	}
	return all
}

// lookupsIn is an engine.Cluster. The evaluator's cluster knows the resource of each kind.
type lookupsIn struct {
	lookups
	*admission.Cluster
}

func (l lookupsIn) of(wanted kubeschema.GroupVersionResource) []*resource {
	return slices.DeleteFunc(slices.Clone(l.objects), func(r *resource) bool { return l.ResourceOf(r.GroupVersionKind()) != wanted })
}

func (l lookupsIn) Get(wanted kubeschema.GroupVersionResource, namespace, name string) map[string]any {
	for _, r := range l.of(wanted) {
		if r.GetNamespace() == namespace && r.GetName() == name {
			return r.Object
		}
	}
	return nil
}

// List of a Context heeds no labels, takes "" for no namespace and not for all, and fails on a resource of which it has nothing.
func (l lookupsIn) List(wanted kubeschema.GroupVersionResource, namespace string, selector labels.Selector) ([]map[string]any, error) {
	candidates := l.of(wanted)
	if len(candidates) == 0 && !l.isCluster {
		return nil, fmt.Errorf("%s resource not found", wanted.GroupResource())
	}
	var found []map[string]any
	for _, r := range candidates {
		isListed := r.GetNamespace() == namespace
		if l.isCluster {
			isListed = (isListed || namespace == "") && selector.Matches(labels.Set(r.GetLabels()))
		}
		if isListed {
			found = append(found, r.Object)
		}
	}
	return found, nil
}
