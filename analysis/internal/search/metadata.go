package search

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// labelsOf gives those that are written. It accepts nil.
func labelsOf(r *root) map[string]string {
	if r == nil {
		return nil
	}
	return (&unstructured.Unstructured{Object: r.written}).GetLabels()
}

// withName copies some metadata. The namespace may be "".
func withName(from map[string]any, name, namespace string) map[string]any {
	named := map[string]any{}
	maps.Copy(named, from)
	if named["name"] = name; namespace != "" {
		named["namespace"] = namespace
	}
	return named
}

// metadata returns an object's metadata, for changing.
func metadata(object map[string]any) map[string]any { return child(object, "metadata") }

func child(parent map[string]any, key string) map[string]any {
	fields, ok := parent[key].(map[string]any)
	if !ok {
		fields = map[string]any{}
		parent[key] = fields
	}
	return fields
}

// label gives an object the labels that the selectors ask for.
func label(object map[string]any, selectors ...*source.Node) {
	labels := map[string]any{}
	for _, selector := range selectors {
		for _, field := range selector.Get("matchLabels").Fields() {
			labels[field.Key.Text] = field.Text
		}
		for _, term := range selector.Get("matchExpressions").Items() {
			switch term.Get("operator").Str() {
			case "In":
				labels[term.Get("key").Str()] = term.At("values", 0).Str()
			case "Exists":
				labels[term.Get("key").Str()] = "true"
			}
		}
	}
	if len(labels) > 0 {
		maps.Copy(child(metadata(object), "labels"), labels)
	}
}

// complete gives a map the fields of another that it lacks, at any depth.
func complete(object, from map[string]any) {
	for key, value := range from {
		fields, _ := value.(map[string]any)
		if existing, ok := object[key].(map[string]any); ok {
			complete(existing, fields)
		} else if object[key] == nil {
			object[key] = value
		}
	}
}
