package probe

import (
	"maps"
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// without gives the objects that are not of a kind.
func without(objects []map[string]any, kind kinds.Kind) []map[string]any {
	return slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool { return kinds.OfObject(object) == kind })
}

// only gives those that are.
func only(objects []map[string]any, kind kinds.Kind) []map[string]any {
	return slices.DeleteFunc(slices.Clone(objects), func(object map[string]any) bool { return kinds.OfObject(object) != kind })
}

// with gives a copy of a map with one entry set, or taken out if the value is nil.
func with(object map[string]any, key string, value any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, object)
	if changed[key] = value; value == nil {
		delete(changed, key)
	}
	return changed
}

// withIn is with for an entry of a part, such as the spec.
func withIn(object map[string]any, part, key string, value any) map[string]any {
	return with(object, part, with(partOf(object, part), key, value))
}

func withMetadata(object map[string]any, key string, value any) map[string]any {
	return withIn(object, "metadata", key, value)
}

func partOf(object map[string]any, key string) map[string]any {
	part, _ := object[key].(map[string]any)
	return part
}

func textIn(object map[string]any, part, key string) string {
	text, _ := partOf(object, part)[key].(string)
	return text
}

func newObject(apiVersion, kind, name string) map[string]any {
	return map[string]any{"apiVersion": apiVersion, "kind": kind, "metadata": map[string]any{"name": name}}
}
