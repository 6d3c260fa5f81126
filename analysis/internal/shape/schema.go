// Package shape reads preadmit's own file formats. A format is a Go type, from which comes one JSON Schema: it checks
// a file, with positions and suggestions, explains its keys in the editor, and is published for other tools.
package shape

import (
	"maps"
	"reflect"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Schema is a JSON Schema.
type Schema = jsonschema.Schema

// Overrides gives the schemas of types that say more than their Go form: enumerations and unions.
type Overrides = map[reflect.Type]*Schema

// Of returns the schema of T. A field's `json` tag names its key, which is required unless it is omitempty, and its
// `jsonschema` tag explains it. A type that JSON cannot hold is a programming error, and panics.
func Of[T any](overrides Overrides) *Schema {
	schema, err := jsonschema.For[T](&jsonschema.ForOptions{TypeSchemas: overrides})
	if err != nil {
		panic(err)
	}
	return schema
}

// Enum is the schema of a string that is one of the values.
func Enum[S ~string](values ...S) *Schema {
	schema := &Schema{Type: "string"}
	for _, value := range values {
		schema.Enum = append(schema.Enum, string(value))
	}
	return schema
}

// AnyOf is the schema of a value that has several forms.
func AnyOf(forms ...*Schema) *Schema {
	union := &Schema{}
	for _, form := range forms {
		union.AnyOf = append(union.AnyOf, form.CloneSchemas()) // a schema must be a tree
	}
	return union
}

// Shallow returns an object's schema without the schemas of the items of some of its lists, to be checked one by one.
func Shallow(schema *Schema, lists ...string) *Schema {
	shallow := *schema
	shallow.Properties = maps.Clone(schema.Properties)
	for _, key := range lists {
		shallow.Properties[key] = &Schema{Types: typesOf(schema.Properties[key])}
	}
	return &shallow
}

// Forms lists the forms of a union, or else the schema alone.
func Forms(schema *Schema) []*Schema {
	switch {
	case schema == nil:
		return nil
	case schema.AnyOf != nil:
		return schema.AnyOf
	}
	return []*Schema{schema}
}

// At returns the schema of a node in a document whose schema is root, or nil where the format says nothing.
func At(root *Schema, node *source.Node) *Schema {
	if node.Parent == nil {
		return root
	}
	parent := formOf(node.Parent, At(root, node.Parent))
	switch {
	case parent == nil:
		return nil
	case node.Parent.Kind == source.Sequence:
		return parent.Items
	}
	return fieldSchema(parent, node.Name)
}

// fieldSchema returns nil for a key that the schema forbids.
func fieldSchema(schema *Schema, key string) *Schema {
	switch other := schema.AdditionalProperties; {
	case schema.Properties[key] != nil:
		return schema.Properties[key]
	case other == nil:
		return &Schema{}
	case other.Not == nil:
		return other
	}
	return nil
}

// formOf picks the form that a node is meant to have, even if it is faulty, or returns nil if none has its type.
func formOf(node *source.Node, schema *Schema) *Schema {
	var best *Schema
	bestScore := -1
	for _, form := range Forms(schema) {
		if !admitsType(form, node) {
			continue
		}
		score := 0
		for _, field := range node.Fields() {
			if form.Properties[field.Name] != nil {
				score++
			}
		}
		if !slices.ContainsFunc(form.Required, func(key string) bool { return node.Get(key) == nil }) {
			score += len(node.Children) + 1
		}
		if score > bestScore {
			best, bestScore = form, score
		}
	}
	return best
}

func typesOf(schema *Schema) []string {
	if schema.Type != "" {
		return []string{schema.Type}
	}
	return schema.Types
}

func admitsType(schema *Schema, node *source.Node) bool {
	types := typesOf(schema)
	return types == nil || slices.Contains(types, typeOf(node))
}

func typeOf(node *source.Node) string {
	switch node.Kind {
	case source.Mapping:
		return "object"
	case source.Sequence:
		return "array"
	}
	switch node.Value().(type) {
	case nil:
		return "null"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	}
	return "string"
}
