package shape

import (
	"reflect"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Raw is embedded in a type that keeps its node, to be read later or to place a message. Its schema is an override.
type Raw struct{ Node *source.Node }

func (r *Raw) keep(node *source.Node) { r.Node = node }

// Decode fills the value that target points to from a node in which Check finds no mistake. A key that is given
// replaces its field whole, and the other fields stay. A scalar is short for a list of one, or for a struct's first field.
func Decode(node *source.Node, target any) {
	decode(node, reflect.ValueOf(target).Elem())
}

func decode(node *source.Node, target reflect.Value) {
	if node.IsNull() {
		return
	}
	if raw, ok := target.Addr().Interface().(interface{ keep(*source.Node) }); ok {
		raw.keep(node)
		return
	}
	switch target.Kind() {
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		decode(node, target.Elem())
	case reflect.Struct:
		decodeStruct(node, target)
	case reflect.Slice:
		items := node.Items()
		if node.Kind != source.Sequence {
			items = []*source.Node{node}
		}
		target.Set(reflect.MakeSlice(target.Type(), len(items), len(items)))
		for i, item := range items {
			decode(item, target.Index(i))
		}
	case reflect.Map:
		target.Set(reflect.MakeMap(target.Type()))
		for _, field := range node.Fields() {
			value := reflect.New(target.Type().Elem()).Elem()
			decode(field, value)
			target.SetMapIndex(reflect.ValueOf(field.Name), value)
		}
	default:
		target.Set(reflect.ValueOf(node.Value()).Convert(target.Type()))
	}
}

func decodeStruct(node *source.Node, target reflect.Value) {
	if node.Kind == source.Scalar {
		decode(node, target.Field(0))
		return
	}
	for i := range target.NumField() {
		field := target.Type().Field(i)
		key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if field.Anonymous {
			decodeStruct(node, target.Field(i))
		} else if value := node.Get(key); value != nil {
			target.Field(i).SetZero()
			decode(value, target.Field(i))
		}
	}
}
