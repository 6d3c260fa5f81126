// Package schema knows which resources a cluster serves and what their objects
// look like to CEL: built-in kinds from generated tables, others from CRDs and
// OpenAPI documents. Every tree is built as it is walked, and is safe for
// concurrent use.
package schema

//go:generate go run ./generate

import (
	"math"
	"slices"
	"strings"
	"sync"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Kind is the sort of value that CEL sees at run time.
type Kind uint8

// Bytes, Timestamp and Duration occur only in a CRD's own rules. To a policy
// those values are strings, and so is a Quantity; Type.Format tells them apart.
const (
	Any Kind = iota
	Object
	Map
	List
	String
	Int
	Double
	Bool
	IntOrString
	Bytes
	Timestamp
	Duration
	// Opaque is a type of one of CEL's libraries, which Type.Name names in full.
	Opaque
)

// Presence says from which point of a request on a field is certain to exist,
// given that its parent does. A field that is certain at one point is certain
// at all later ones, so `field.Presence >= Validated` asks whether a validating
// policy may read it.
type Presence uint8

const (
	// Optional fields may be absent anywhere.
	Optional Presence = iota
	// Stored fields exist in what was read from storage: oldObject, params and namespaceObject.
	Stored
	// Validated fields exist once the server has prepared and validated the object, which is after mutation.
	Validated
	// Always fields are defaulted or never omitted.
	Always
)

// Type is the schema of one place in an object. One Go type such as PodSpec is
// a different Type in a Pod and in a Deployment, since its defaults differ.
// All methods accept a nil Type.
type Type struct {
	Kind Kind
	// Name is the name of a built-in object type, such as "PodSpec", or of a resource's kind.
	Name string
	// Path leads here from the root, as in "spec.containers[].name".
	Path string
	// Format is OpenAPI's, or "quantity".
	Format   string
	Enum     []any
	Nullable bool
	// Open objects keep fields that their schema does not list. A CRD's rules cannot read those.
	Open bool
	// Atomic lists, maps and objects are replaced whole by an apply configuration.
	Atomic bool
	// ListType is "atomic", "set" or "map", and ListKeys identify an item of a "map" list.
	ListType string
	ListKeys []string
	// Keys are those that a Map always has.
	Keys []string
	// EveryKey is set for a Map that gives an empty value for a key that it lacks.
	EveryKey bool
	// MaxSize is maxItems, maxProperties or maxLength, whichever applies; -1 if there is none.
	MaxSize int64
	// MinSize is minItems, minProperties or minLength.
	MinSize int64
	// Node is the schema in a workspace file, and nil for a built-in type.
	Node *source.Node
	// Parent is the object, list or map that holds this one.
	Parent *Type

	tree       *tree
	definition definition
	once       sync.Once
	fields     []*Field
	elem       *Type
}

// Field is a property of an Object.
type Field struct {
	// Name is how CEL spells the field. It differs from JSONName only in a CRD's
	// rules, where `a-b` is `a__dash__b` and `namespace` is `__namespace__`.
	Name     string
	JSONName string
	Presence Presence
	// Default is the schema's default value, if it states one.
	Default any

	owner      *Type
	definition definition
	once       sync.Once
	typ        *Type
}

// Fields lists an Object's fields by name.
func (t *Type) Fields() []*Field {
	if t == nil {
		return nil
	}
	t.once.Do(t.expand)
	return t.fields
}

// Field finds the field that CEL calls name, or returns nil. In a CRD's rules a
// reserved word finds its field both escaped and bare.
func (t *Type) Field(name string) *Field {
	if f := t.Property(name); f != nil && (f.Name == name || f.Name == "__"+name+"__") {
		return f
	}
	if !strings.Contains(name, "__") {
		return nil
	}
	unescaped, _ := apiservercel.Unescape(name)
	if f := t.Property(unescaped); f != nil && f.Name == name {
		return f
	}
	return nil
}

// Property finds a field by its name in JSON, or returns nil.
func (t *Type) Property(name string) *Field {
	fields := t.Fields()
	if i, found := slices.BinarySearchFunc(fields, name,
		func(f *Field, name string) int { return strings.Compare(f.JSONName, name) }); found {
		return fields[i]
	}
	return nil
}

// At follows keys and indexes, and gives nil where the type has no such place.
func (t *Type) At(path ...any) *Type {
	for _, step := range path {
		if name, isKey := step.(string); isKey && t.Elem() == nil {
			t = t.Field(name).Type()
		} else {
			t = t.Elem()
		}
	}
	return t
}

// Elem is the type of a List's items or of a Map's values.
func (t *Type) Elem() *Type {
	if t == nil {
		return nil
	}
	t.once.Do(t.expand)
	return t.elem
}

// Range gives a number's minimum and maximum, exclusive or not. One that is not stated is infinite.
func (t *Type) Range() (least, most float64) {
	if t == nil {
		return math.Inf(-1), math.Inf(1)
	}
	return t.definition.float("minimum", math.Inf(-1)), t.definition.float("maximum", math.Inf(1))
}

// Doc describes the type.
func (t *Type) Doc() string {
	if t == nil {
		return ""
	}
	return t.definition.doc()
}

// String names the type as a message or a hover would: "list(Container)".
func (t *Type) String() string {
	switch {
	case t == nil:
		return "dyn"
	case t.Kind == List:
		return "list(" + t.Elem().String() + ")"
	case t.Kind == Map:
		return "map(string, " + t.Elem().String() + ")"
	case t.Kind == Object && t.Name != "":
		return t.Name
	case t.Kind == Opaque:
		return t.Name[strings.LastIndex(t.Name, ".")+1:]
	}
	return kindNames[t.Kind]
}

var kindNames = [...]string{
	Any: "dyn", Object: "object", String: "string", Int: "int", Double: "double", Bool: "bool",
	IntOrString: "int or string", Bytes: "bytes", Timestamp: "timestamp", Duration: "duration",
}

// Type is the type of the field's value, and nil for a nil Field.
func (f *Field) Type() *Type {
	if f == nil {
		return nil
	}
	f.once.Do(func() { f.typ = f.owner.tree.newType(f.owner, f.path(), f.definition) })
	return f.typ
}

// Doc describes the field.
func (f *Field) Doc() string {
	if doc := f.definition.doc(); doc != "" {
		return doc
	}
	return f.Type().Doc()
}

// Required reports whether the schema lists the field as required.
func (f *Field) Required() bool { return f != nil && f.owner.definition.requires(f.JSONName) }

// Node is the field's schema in a workspace file, and nil for a built-in field.
func (f *Field) Node() *source.Node { return f.definition.node }

func (f *Field) path() string {
	return strings.TrimPrefix(f.owner.Path+"."+f.JSONName, ".")
}
