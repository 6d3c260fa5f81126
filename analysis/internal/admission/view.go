package admission

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// clusterView is the cluster as plugins read it.
type clusterView struct{ *exchange }

func (v clusterView) Authorize(ctx context.Context, attributes authorizer.Attributes) (authorizer.Decision, string, error) {
	return clusterAuthorizer{v.cluster}.Authorize(ctx, attributes)
}

func (v clusterView) Get(kind schema.GroupVersionKind, namespace, name string) runtime.Object {
	e := v.cluster.entries[identity{kind.GroupKind(), namespace, name}]
	if e != nil {
		v.reads.entries = append(v.reads.entries, e)
	}
	if kind == namespaceKind {
		if found, err := (namespaceLister{exchange: v.exchange}).Get(name); err == nil {
			return found
		}
	}
	if e == nil {
		return nil
	}
	return e.as(kind.GroupVersion())
}

func (v clusterView) List(kind schema.GroupVersionKind, namespace string) (objects []runtime.Object) {
	for _, e := range v.cluster.byKind()[kind.GroupKind()] {
		isCreated := v.Operation == Create && e.identity == identity{v.endpoint.kind.GroupKind(), v.Namespace, v.Name}
		if (namespace == "" || e.namespace == namespace) && !isCreated {
			v.reads.entries, objects = append(v.reads.entries, e), append(objects, e.as(kind.GroupVersion()))
		}
	}
	return objects
}

func (v clusterView) Lacks(kind schema.GroupVersionKind, name string) {
	v.reads.missing = &Reference{kind.Kind, name}
}

// as gives a built-in object in a version. The two may share memory.
func (e *entry) as(version schema.GroupVersion) runtime.Object {
	object, _ := e.endpoint.codec.external(e.stored, version) // storing it did the same
	return object
}

// pluginReads are what the latest plugin found in the cluster, and what it did not.
type pluginReads struct {
	entries []*entry
	missing *Reference
}

// behind finds the object that a plugin's refusal or change comes from, or gives nil. text is what was said or written.
func (r pluginReads) behind(text string) *source.Node {
	words := strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` ",:[]`, r) })
	entries := slices.Compact(slices.Clone(r.entries))
	for _, e := range entries {
		// These two kinds act without being named.
		if slices.Contains(words, e.name) || len(entries) == 1 && (e.kind.Kind == "LimitRange" || e.kind.Kind == namespaceKind.Kind) {
			return e.Origin.Nearest("metadata", "name")
		}
	}
	return nil
}
