package schema

import (
	"encoding/json"
	"reflect"
	"strings"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// CustomResource is the Go type of a custom resource with a spec.
type CustomResource[Spec any] struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     Spec              `json:"spec"`
	Status   any               `json:"status"`
}

// OfSpec is OfGoType for a custom resource.
func OfSpec[Spec any](name string) func() *Type { return OfGoType[CustomResource[Spec]](name, nil) }

// OfGoType derives the schema of a document from its Go type, where none is published or built in. Choices gives the values
// that a field can have, by the name of its struct and its own, as in "Webhook.failurePolicy". It may be nil.
func OfGoType[T any](name string, choices func(field string) []any) func() *Type {
	return sync.OnceValue(func() *Type { return Variable(name, DescribeGoType(reflect.TypeFor[T](), choices)) })
}

// DescribeGoType gives the OpenAPI schema that OfGoType is made of.
func DescribeGoType(t reflect.Type, choices func(string) []any) map[string]any {
	if reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return map[string]any{} // It decodes itself, from whatever it likes.
	}
	switch t.Kind() {
	case reflect.Pointer:
		return DescribeGoType(t.Elem(), choices)
	case reflect.Slice:
		return map[string]any{"type": "array", "items": DescribeGoType(t.Elem(), choices)}
	case reflect.Map:
		return map[string]any{"type": "object", "additionalProperties": DescribeGoType(t.Elem(), choices)}
	case reflect.Bool:
		return map[string]any{"type": "boolean"}
	case reflect.String:
		return map[string]any{"type": "string"}
	case reflect.Int32, reflect.Int64:
		return map[string]any{"type": "integer"}
	case reflect.Struct:
		fields := map[string]any{}
		for _, f := range reflect.VisibleFields(t) {
			// The fields of an embedded struct are promoted in JSON only if it has no name there.
			isNested := len(f.Index) > 1 && jsonName(t.Field(f.Index[0])) != ""
			if name := jsonName(f); name != "" && !isNested {
				property := DescribeGoType(f.Type, choices)
				if fields[name] = property; choices != nil {
					property["enum"] = choices(t.Name() + "." + name)
				}
			}
		}
		described := map[string]any{"type": "object", "properties": fields}
		// A type of ours has the method only from one that it embeds.
		model, isModel := reflect.Zero(t).Interface().(interface{ OpenAPIModelName() string })
		if isModel && strings.HasPrefix(t.PkgPath(), "k8s.io/") {
			described[modelKey] = model.OpenAPIModelName()
		}
		return described
	}
	return map[string]any{}
}

func jsonName(f reflect.StructField) string {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return name
}
