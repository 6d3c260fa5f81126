package schema

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// definition is one OpenAPI schema, and where it came from.
type definition struct {
	raw  map[string]any
	node *source.Node
	// key is "model" or "model.field" in the built-in tables, and empty for any other schema.
	key string
}

func (d definition) child(name string) definition {
	raw, _ := d.raw[name].(map[string]any)
	return definition{raw: raw, node: d.node.Get(name)}
}

func (d definition) text(name string) string {
	text, _ := d.raw[name].(string)
	return text
}

func (d definition) flag(name string) bool { return d.raw[name] == true }

func (d definition) list(name string) []any {
	list, _ := d.raw[name].([]any)
	return list
}

func (d definition) number(name string, fallback int64) int64 {
	switch n := d.raw[name].(type) {
	case int64:
		return n
	case float64:
		return int64(n)
	}
	return fallback
}

func (d definition) float(name string, fallback float64) float64 {
	switch n := d.raw[name].(type) {
	case int64:
		return float64(n)
	case float64:
		return n
	}
	return fallback
}

func (d definition) doc() string {
	if d.key != "" {
		return builtinDoc(d.key)
	}
	return d.text("description")
}

// reference is the model that d stands for. OpenAPI v3 wraps a $ref that has siblings in allOf.
func (d definition) reference() string {
	ref := d.text("$ref")
	if all := d.list("allOf"); ref == "" && len(all) == 1 {
		only, _ := all[0].(map[string]any)
		ref, _ = only["$ref"].(string)
	}
	if ref == "" {
		return ""
	}
	return path.Base(ref)
}

func (d definition) requires(name string) bool {
	return slices.Contains(d.list("required"), any(name)) || slices.ContainsFunc(d.list("allOf"), func(part any) bool {
		raw, _ := part.(map[string]any)
		return definition{raw: raw}.requires(name)
	})
}

// tree holds what all the Types of one root share.
type tree struct {
	// name is the root's key in the presence table.
	name string
	// resource is where objects of the root's kind are stored; nil if they are not.
	resource *Resource
	// rules is set for the view that a CRD's own rules have.
	rules bool
	// custom is set where the root is a custom resource.
	custom bool
	// variable is set where the root is no object of Kubernetes, but a variable that a host describes.
	variable bool
	// isOpen is set where every object keeps unknown fields.
	isOpen bool
	// dropsStatus is set where creating an object discards its status.
	dropsStatus bool
	// models are the components of an OpenAPI document.
	models definition
	// adjust has the last word on an object's fields.
	adjust func(owner *Type, fields []*Field) []*Field
}

func (tr *tree) model(name string) definition {
	if d := builtinModel(name); d.raw != nil {
		return d
	}
	return tr.models.child(name)
}

// newType reads d, whose own keywords come before those of the model that it refers to.
func (tr *tree) newType(parent *Type, at string, d definition) *Type {
	t := &Type{Path: at, Parent: parent, Node: d.node, tree: tr, definition: d}
	if name := d.reference(); name != "" {
		t.definition = tr.model(name)
		t.Name = name[strings.LastIndex(name, ".")+1:]
		t.Node = t.definition.node
	}
	model := t.definition
	t.Format = model.text("format")
	t.Kind = tr.kindOf(model)
	if t.Name == "Quantity" && model.key != "" {
		t.Kind, t.Format = String, "quantity"
	}
	if tr.variable {
		t.Name = model.text("title")
	}
	if name := model.text("x-cel-type"); name != "" && tr.variable {
		t.Kind, t.Name = Opaque, name
	}
	t.EveryKey = tr.variable && model.flag("x-cel-every-key")
	if t.Enum = d.list("enum"); t.Enum == nil {
		t.Enum = model.list("enum")
	}
	t.Nullable = d.flag("nullable")
	t.Open = tr.isOpen && model.key == "" || model.flag("x-kubernetes-preserve-unknown-fields") || model.flag("additionalProperties")
	size := "Length"
	switch t.Kind {
	case List:
		size = "Items"
		t.ListType = cmp.Or(model.text("x-kubernetes-list-type"), "atomic")
		for _, key := range model.list("x-kubernetes-list-map-keys") {
			if name, ok := key.(string); ok {
				t.ListKeys = append(t.ListKeys, name)
			}
		}
		t.Atomic = t.ListType == "atomic"
	case Object, Map:
		size = "Properties"
		t.Atomic = cmp.Or(d.text("x-kubernetes-map-type"), model.text("x-kubernetes-map-type")) == "atomic"
	}
	t.MinSize, t.MaxSize = model.number("min"+size, 0), model.number("max"+size, -1)
	tr.refine(t)
	return t
}

func (tr *tree) kindOf(d definition) Kind {
	if d.flag("x-kubernetes-int-or-string") || d.text("format") == "int-or-string" {
		return IntOrString
	}
	switch d.text("type") {
	case "array":
		return List
	case "object":
		switch {
		case d.child("additionalProperties").raw != nil:
			return Map
		case d.key != "" && d.raw["properties"] == nil && holdsAnything(d.key):
			return Any
		}
		return Object
	case "string":
		if kind, ok := formatKinds[d.text("format")]; ok && tr.rules {
			return kind
		}
		return String
	case "integer":
		return Int
	case "number":
		return Double
	case "boolean":
		return Bool
	}
	return Any
}

var formatKinds = map[string]Kind{"byte": Bytes, "duration": Duration, "date": Timestamp, "date-time": Timestamp}

// holdsAnything tells the built-in models that wrap arbitrary JSON from empty structs.
func holdsAnything(model string) bool {
	return strings.HasSuffix(model, ".RawExtension") || strings.HasSuffix(model, ".FieldsV1")
}

func (t *Type) expand() {
	switch t.Kind {
	case List:
		t.elem = t.tree.newType(t, t.Path+"[]", t.definition.child("items"))
	case Map:
		t.elem = t.tree.newType(t, t.Path+"[]", t.definition.child("additionalProperties"))
	case Object:
		t.fields = t.readFields()
	}
}

func (t *Type) readFields() []*Field {
	properties := t.properties()
	fields := make([]*Field, 0, len(properties))
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		f := &Field{Name: name, JSONName: name, owner: t, definition: properties[name]}
		if t.tree.rules {
			escaped, ok := apiservercel.Escape(name)
			if !ok || !t.tree.declares(f.definition) {
				continue
			}
			f.Name = escaped
		}
		f.Default = f.definition.raw["default"]
		if f.definition.key != "" && isZero(f.Default) {
			f.Default = nil // It says only that the Go field is no pointer.
		}
		f.Presence = t.tree.presence(f)
		fields = append(fields, f)
	}
	if t.tree.adjust != nil {
		return t.tree.adjust(t, fields)
	}
	return fields
}

func isZero(value any) bool {
	object, isObject := value.(map[string]any)
	if isObject {
		return len(object) == 0
	}
	return value == "" || value == false || value == 0.0
}

// properties are those of the schema, and for a whole resource those that it has unlisted.
func (t *Type) properties() map[string]definition {
	listed := t.definition.child("properties")
	properties := make(map[string]definition, len(listed.raw))
	nodes := make(map[string]*source.Node, len(listed.node.Fields()))
	for _, node := range listed.node.Fields() {
		nodes[node.Name] = node
	}
	for name, value := range listed.raw {
		raw, _ := value.(map[string]any)
		d := definition{raw: raw, node: nodes[name]}
		if t.definition.key != "" {
			d.key = t.definition.key + "." + name
		}
		properties[name] = d
	}
	if t.isCustomResource() {
		t.tree.addObjectMeta(properties)
	}
	return properties
}

func (t *Type) isCustomResource() bool {
	return t.Parent == nil && t.tree.custom || t.definition.flag("x-kubernetes-embedded-resource")
}

// addObjectMeta gives a policy all of the metadata, and a rule only the names,
// unless the schema of an embedded resource spells all of these out.
func (tr *tree) addObjectMeta(properties map[string]definition) {
	metadata := properties["metadata"]
	names := metadata.child("properties")
	if tr.rules && properties["kind"].raw != nil && properties["apiVersion"].raw != nil &&
		names.raw["name"] != nil && names.raw["generateName"] != nil {
		return
	}
	for _, name := range []string{"apiVersion", "kind"} {
		if properties[name].raw == nil {
			properties[name] = definition{raw: map[string]any{"type": "string"}, key: TypeMetaModel + "." + name}
		}
	}
	raw := map[string]any{"$ref": ObjectMetaModel}
	if tr.rules {
		text := map[string]any{"type": "string", "maxLength": int64(253)}
		raw = map[string]any{"type": "object", "properties": map[string]any{"name": text, "generateName": text}}
	}
	properties["metadata"] = definition{raw: raw, node: metadata.node, key: ObjectMetaModel}
}

// declares reports whether a rule can name a field: one with no type is hidden from it.
func (tr *tree) declares(d definition) bool {
	switch tr.kindOf(d) {
	case Any:
		return false
	case List:
		return tr.declares(d.child("items"))
	case Map:
		return tr.declares(d.child("additionalProperties"))
	}
	return true
}
