package suite

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// Object is what an ObjectSource gives.
type Object struct {
	Value map[string]any // shared: never change it
	// Layers are the mappings that it was made of: merge patches, the last first, then the object they started from.
	Layers []*source.Node
}

// Locate returns the node that wrote the field at path, or else the nearest one around it.
func (o Object) Locate(path ...any) *source.Node {
	var nearest *source.Node
	for _, layer := range o.Layers {
		if node := layer.At(path...); node != nil {
			return node
		}
		nearest = layer.Nearest(path...)
	}
	return nearest
}

// Object reads a field that has been checked against ObjectSchema. The Value is nil if the field is not given or is faulty.
func (l *Loader) Object(field ObjectSource) Object {
	if field.Node == nil {
		return Object{}
	}
	return l.object(field.Node, derivedObject{})
}

// later is Object, but puts off copying an inline object, which cannot fail, until its case runs on some other core.
func (l *Loader) later(field ObjectSource) func() Object {
	if field.Node.Get("apiVersion") != nil {
		return func() Object { return l.Object(field) }
	}
	object := l.Object(field)
	return func() Object { return object }
}

// object reads node; pick says which document is meant if node is a path.
func (l *Loader) object(node *source.Node, pick derivedObject) Object {
	switch {
	case node.Kind == source.Scalar:
		return l.pickDocument(node, pick)
	case node.Get("from") == nil || node.Get("apiVersion") != nil:
		value, _ := node.Value().(map[string]any)
		return Object{Value: value, Layers: []*source.Node{node}}
	}
	var derived derivedObject
	shape.Decode(node, &derived)
	from := derived.From.Node
	if from.Kind == source.Mapping {
		if !l.Check(from, "`from`", ObjectSchema()) {
			return Object{}
		}
	}
	object := l.object(from, derived)
	if found := (unstructured.Unstructured{Object: object.Value}); object.Value != nil && !derived.picks(found.GetKind(), found.GetName()) {
		l.Problemf(node, "`from` is the %s, and no %s; to change it, use `patch`",
			Describe(found.GetKind(), found.GetName()), Describe(derived.Kind, derived.Name))
		return Object{}
	}
	if object.Value == nil || derived.Patch.Node == nil {
		return object
	}
	return l.patch(object, derived.Patch.Node)
}

func (d derivedObject) picks(kind, name string) bool {
	return cmp.Or(d.Kind, kind) == kind && cmp.Or(d.Name, name) == name
}

func (l *Loader) pickDocument(path *source.Node, pick derivedObject) Object {
	all := l.File(path)
	if all == nil {
		return Object{}
	}
	picked := slices.DeleteFunc(slices.Clone(all), func(doc *source.Document) bool { return !pick.picks(doc.Kind, doc.Name) })
	switch len(picked) {
	case 1:
		return Object{Value: picked[0].Value(), Layers: []*source.Node{picked[0].Root}}
	case 0:
		l.Problemf(path, "%s has no %s; it has %s", path.Text, Describe(pick.Kind, pick.Name), List(all))
	default:
		l.Problemf(path, "%s has %d objects that could be meant (%s); pick one with {from: %s, kind: ..., name: ...}",
			path.Text, len(picked), List(picked), path.Text)
	}
	return Object{}
}

func (l *Loader) patch(object Object, patch *source.Node) Object {
	var err error
	if patch.Kind == source.Mapping {
		object.Layers = append([]*source.Node{patch}, object.Layers...)
		if object.Value, err = objectdiff.Patch(object.Value, patch.Value(), jsonpatch.MergePatch); err != nil {
			l.Problemf(patch, "the merge patch does not apply: %v", err)
		}
		return object
	}
	// One operation at a time, so that an error points at its own.
	for _, operation := range patch.Items() {
		if object.Value, err = applyOperation(object.Value, operation); err != nil {
			l.Problemf(operation, "the JSON patch does not apply: %v", err)
			return Object{}
		}
	}
	return object
}

func applyOperation(object map[string]any, node *source.Node) (map[string]any, error) {
	var operation patchOperation
	shape.Decode(node, &operation)
	if slices.Contains([]patchVerb{"add", "replace", "test"}, operation.Op) && node.Get("value") == nil {
		return nil, fmt.Errorf("%s needs a `value`", operation.Op)
	}
	pointer, err := fieldpath.ParsePointer(operation.Path)
	if err != nil {
		return nil, err
	}
	// The library would add what it is asked to replace, and so hide a misspelt path.
	if _, found := pointer.Lookup(object); !found && (operation.Op == "replace" || operation.Op == "remove") {
		return nil, fmt.Errorf("the object has no %s to %s", pointer, operation.Op)
	}
	return objectdiff.JSONPatch(object, []any{node.Value()})
}

// Describe names an object by what is known of it: `Pod "web"`, `object "web"`, `Pod`.
func Describe(kind, name string) string {
	if name == "" {
		return cmp.Or(kind, "object")
	}
	return fmt.Sprintf("%s %q", cmp.Or(kind, "object"), name)
}

// List names the first few documents.
func List(docs []*source.Document) string {
	const most = 6
	var names []string
	for _, doc := range docs[:min(len(docs), most)] {
		names = append(names, Describe(doc.Kind, doc.Name))
	}
	if len(docs) > most {
		names = append(names, fmt.Sprintf("and %d more", len(docs)-most))
	}
	return strings.Join(names, ", ")
}
