package admission

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Objects returns what a real server needs in order to answer a request as this cluster does: the objects
// as they were given, each in its namespace, the request's params, implicit bindings, and aggregated roles.
func (c *Cluster) Objects(request Request) ([]map[string]any, error) {
	hooks, params, err := c.hooksFor(request)
	if err != nil {
		return nil, err
	}
	entries := maps.Clone(c.entries)
	if params != nil {
		entries[params.identity] = params
	}
	roles := c.aggregatedRoles()
	var objects []map[string]any
	for _, e := range slices.SortedFunc(maps.Values(entries), compareEntries) {
		if e.kind == clusterRoleKind && roles[e.name].AggregationRule != nil {
			continue
		}
		object := unstructured.Unstructured{Object: runtime.DeepCopyJSON(e.Value)}
		object.SetNamespace(e.namespace)
		objects = append(objects, object.Object)
	}
	var added []runtime.Object
	for _, name := range slices.Sorted(maps.Keys(roles)) {
		if roles[name].AggregationRule != nil {
			added = append(added, roles[name])
		}
	}
	for _, hook := range slices.Concat(hooks.mutating, hooks.validating) {
		if hook.implicit {
			added = append(added, hook.bindings[0].binding.object)
		}
	}
	for _, object := range added {
		value, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, fmt.Errorf("encoding a %s: %w", object.GetObjectKind().GroupVersionKind().Kind, err)
		}
		objects = append(objects, value)
	}
	return objects, nil
}
