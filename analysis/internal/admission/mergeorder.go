package admission

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
	smd "sigs.k8s.io/structured-merge-diff/v6/value"
)

// firstMisfit says why an object does not fit the schema for merging. The server's own check visits fields in the
// order of a map and stops at the first that is not declared; this is the same check, by name.
func firstMisfit(converter managedfields.TypeConverter, object *unstructured.Unstructured, options []typed.ValidationOptions) error {
	blank := &unstructured.Unstructured{}
	blank.SetGroupVersionKind(object.GroupVersionKind())
	model, err := converter.ObjectToTyped(blank)
	if err != nil {
		return err
	}
	_, err = typed.AsTyped(orderedValue{smd.NewValueInterface(object.Object)}, model.Schema(), model.TypeRef(), options...)
	return err
}

type (
	orderedValue struct{ smd.Value }
	orderedList  struct{ smd.List }
	orderedMap   struct{ smd.Map }
)

// Format keeps the wrapper out of the server's messages.
func (v orderedValue) Format(state fmt.State, verb rune) {
	_, _ = fmt.Fprintf(state, fmt.FormatString(state, verb), v.Value)
}

func (v orderedValue) AsListUsing(smd.Allocator) smd.List { return orderedList{v.AsList()} }
func (v orderedValue) AsMapUsing(smd.Allocator) smd.Map   { return orderedMap{v.AsMap()} }

func (l orderedList) AtUsing(_ smd.Allocator, i int) smd.Value { return orderedValue{l.At(i)} }

func (m orderedMap) IterateUsing(_ smd.Allocator, visit func(string, smd.Value) bool) bool {
	fields := map[string]any{}
	m.Iterate(func(key string, field smd.Value) bool {
		fields[key] = field.Unstructured()
		return true
	})
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !visit(key, orderedValue{smd.NewValueInterface(fields[key])}) {
			return false
		}
	}
	return true
}
