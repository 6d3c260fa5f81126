package kyvernotest

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	apischema "github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A resource is an object as `kyverno test` reads it.
type resource struct {
	unstructured.Unstructured
	doc *source.Document
}

// resourcesIn keeps the first of those that have one kind, namespace and name.
func (w *world) resourcesIn(docs []*source.Document) (all []*resource) {
	for _, doc := range docs {
		value, _ := asRead("", doc.Value()).(map[string]any)
		r := &resource{unstructured.Unstructured{Object: value}, doc}
		if doc.Namespace == "" && !w.isClusterScoped(doc) {
			r.SetNamespace("default")
		}
		if !slices.ContainsFunc(all, r.isNamedAs) {
			all = append(all, r)
		}
	}
	return all
}

func (r *resource) isNamedAs(other *resource) bool {
	return r.doc.GroupKind() == other.doc.GroupKind() && r.GetNamespace() == other.GetNamespace() && r.GetName() == other.GetName()
}

func (w *world) isClusterScoped(doc *source.Document) bool {
	return slices.ContainsFunc(w.catalog.Resources(doc.Group()), func(r *apischema.Resource) bool {
		return r.Kind.Kind == doc.Kind && r.Subresource == "" && !r.Namespaced
	})
}

// mapKeys are those under which Kyverno takes null for an empty map.
var mapKeys = []string{"labels", "annotations", "matchLabels", "nodeSelector", "data", "stringData"}

// asRead copies the value of a key. Kyverno makes a double of every number.
func asRead(key string, value any) any {
	switch value := value.(type) {
	case nil:
		if slices.Contains(mapKeys, key) {
			return map[string]any{}
		}
	case int64:
		return float64(value)
	case map[string]any:
		fields := make(map[string]any, len(value))
		for name, field := range value {
			fields[name] = asRead(name, field)
		}
		return fields
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = asRead("", item)
		}
		return items
	}
	return value
}

// tidy leaves out nulls, empty maps and empty lists, and all that is empty without them. It gives nil if nothing is left.
func tidy(value any) any {
	switch value := value.(type) {
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			if kept := tidy(field); kept != nil {
				fields[name] = kept
			}
		}
		if len(fields) > 0 {
			return fields
		}
		return nil
	case []any:
		var items []any
		for _, item := range value {
			if kept := tidy(item); kept != nil {
				items = append(items, kept)
			}
		}
		if len(items) > 0 {
			return items
		}
		return nil
	}
	return value
}

// named finds the resources, of any kind, that an item of a result's `resources` or `resourceSpecs` stands for. It accepts a nil world.
func (w *world) named(name *source.Node) (found []*resource) {
	if w == nil {
		return nil
	}
	for _, r := range w.resources {
		isNamed := name.Text == r.GetName() || name.Text == r.GetNamespace()+"/"+r.GetName()
		if name.Kind == source.Mapping {
			apiVersion := strings.TrimPrefix(at(name, "group").Str()+"/"+at(name, "version").Str(), "/")
			isNamed = apiVersion == r.GetAPIVersion() && at(name, "namespace").Str() == r.GetNamespace() &&
				at(name, "name").Str() == r.GetName()
		}
		if isNamed {
			found = append(found, r)
		}
	}
	return found
}
