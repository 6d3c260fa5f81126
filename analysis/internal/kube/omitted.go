package kube

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// OmitsEmpty reports whether a field of a built-in kind is absent in place of being false, 0, "", [] or {}.
// A step that is not a string stands for any item.
func OmitsEmpty(kind schema.GroupVersionKind, steps []any) bool {
	typ, omitted := Scheme(kind.Group).AllKnownTypes()[kind], false
	for _, step := range steps {
		if typ != nil && typ.Kind() == reflect.Pointer {
			typ = typ.Elem()
		}
		switch name, _ := step.(string); {
		case typ == nil:
			return false
		case typ.Kind() == reflect.Struct:
			typ, omitted = jsonField(typ, name)
		case typ.Kind() == reflect.Slice || typ.Kind() == reflect.Map:
			typ, omitted = typ.Elem(), false
		default:
			return false
		}
	}
	return omitted && typ.Kind() != reflect.Pointer && typ.Kind() != reflect.Struct
}

func jsonField(owner reflect.Type, name string) (typ reflect.Type, omitsEmpty bool) {
	for field := range owner.Fields() {
		options := strings.Split(field.Tag.Get("json"), ",")
		if options[0] == name {
			return field.Type, slices.Contains(options[1:], "omitempty")
		}
		if options[0] == "" && field.Anonymous && field.Type.Kind() == reflect.Struct {
			if typ, omitsEmpty = jsonField(field.Type, name); typ != nil {
				return typ, omitsEmpty
			}
		}
	}
	return nil, false
}
