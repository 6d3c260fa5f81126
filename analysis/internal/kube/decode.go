package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
	"github.com/preadmit/preadmit/analysis/internal/secret"
)

// Problem is a reason why an object does not decode.
type Problem struct {
	Path    fieldpath.Path // keys and indexes down to the field at fault; empty if it is not known
	Unknown bool           // the kind has no such field
	Message string
}

// KindOf reads an object's apiVersion and kind.
func KindOf(value map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: value}).GroupVersionKind()
}

// NameOf reads an object's name, which may be "".
func NameOf(value map[string]any) string {
	return (&unstructured.Unstructured{Object: value}).GetName()
}

// NamespaceOf reads an object's namespace, which may be "".
func NamespaceOf(value map[string]any) string {
	return (&unstructured.Unstructured{Object: value}).GetNamespace()
}

// Decode reads a built-in object as the server does: strictly, with defaults, into its internal type.
// The object is nil if a problem is anything but an unknown field.
func Decode(value map[string]any) (runtime.Object, []Problem) {
	object, problems := decodeTyped(value)
	if object == nil {
		return nil, problems
	}
	scheme := Scheme(KindOf(value).Group)
	scheme.Default(object)
	internal, err := scheme.UnsafeConvertToVersion(object, runtime.InternalGroupVersioner)
	if err != nil {
		return nil, append(problems, Problem{Message: err.Error()})
	}
	return internal, problems
}

// Typed gives an object as a Go client holds it: with no defaults and no unknown fields, and unstructured if it is not built in.
func Typed(value map[string]any) (runtime.Object, error) {
	if !HasGoType(KindOf(value)) {
		return &unstructured.Unstructured{Object: runtime.DeepCopyJSON(value)}, nil
	}
	object, problems := decodeTyped(value)
	if object == nil {
		return nil, errors.New(problems[0].Message)
	}
	return object, nil
}

// HasGoType reports whether a kind is built in.
func HasGoType(kind schema.GroupVersionKind) bool {
	scheme := Scheme(kind.Group)
	return scheme != nil && scheme.Recognizes(kind)
}

func decodeTyped(value map[string]any) (runtime.Object, []Problem) {
	kind := KindOf(value)
	scheme := Scheme(kind.Group)
	if !HasGoType(kind) {
		return nil, []Problem{{Path: []any{"kind"}, Message: fmt.Sprintf("%s %s is not a built-in kind", kind.GroupVersion(), kind.Kind)}}
	}
	object, err := scheme.New(kind)
	if err != nil {
		return nil, []Problem{{Message: err.Error()}}
	}
	data, err := json.Marshal(value)
	if err != nil {
		return nil, []Problem{{Message: err.Error()}}
	}
	unknown, err := strictjson.UnmarshalStrict(data, object, strictjson.DisallowUnknownFields)
	if err != nil {
		return nil, []Problem{malformed(value, func(part any) error {
			data, _ := json.Marshal(part) // neither call failed for the whole
			blank, _ := scheme.New(kind)
			return strictjson.UnmarshalCaseSensitivePreserveInts(data, blank)
		})}
	}
	var problems []Problem
	for _, err := range unknown {
		problem := Problem{Unknown: true, Message: err.Error()}
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			problem.Path = fieldpath.Parse(value, field.FieldPath())
		}
		problems = append(problems, problem)
	}
	return object, problems
}

// Convert turns an internal object into a version of its kind. The two may share memory.
func Convert(internal runtime.Object, version schema.GroupVersion) (runtime.Object, error) {
	return Scheme(version.Group).UnsafeConvertToVersion(internal, version)
}

// malformed words a decoding error for someone who wrote YAML, not Go.
func malformed(value map[string]any, decode func(any) error) Problem {
	path, part, err := narrow(value, decode)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return Problem{
			Path: path, Message: fmt.Sprintf("%s must be %s, not %s", path.AsServer(),
				describeType(mismatch.Type), describeJSON(mismatch.Value)),
		}
	}
	if secret.Of(value).At(path...) == secret.Hidden {
		return Problem{Path: path, Message: fmt.Sprintf("%s must be base64, or be under stringData: %v", path.AsServer(), err)}
	}
	written, _ := json.Marshal(part)
	return Problem{Path: path, Message: fmt.Sprintf("%s cannot be %s: %v", path.AsServer(), written, err)}
}

// narrow finds the smallest part of a value that fails to decode on its own. The decoder's errors cannot tell:
// those of a quantity, a time or base64 text name no field.
func narrow(value any, decode func(any) error) (path fieldpath.Path, part any, err error) {
	switch value := value.(type) {
	case map[string]any:
		if decode(map[string]any{}) != nil {
			break
		}
		for _, key := range slices.Sorted(maps.Keys(value)) {
			alone := func(child any) error { return decode(map[string]any{key: child}) }
			if alone(value[key]) != nil {
				path, part, err = narrow(value[key], alone)
				return slices.Insert(path, 0, any(key)), part, err
			}
		}
	case []any:
		alone := func(item any) error { return decode([]any{item}) }
		if i := slices.IndexFunc(value, func(item any) bool { return alone(item) != nil }); i >= 0 && decode([]any{}) == nil {
			path, part, err = narrow(value[i], alone)
			return slices.Insert(path, 0, any(i)), part, err
		}
	}
	return nil, value, decode(value)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return "a base64 string"
		}
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	case reflect.Int32:
		return "a 32-bit integer"
	case reflect.Int64:
		return "an integer"
	}
	return "a number"
}

func describeJSON(value string) string {
	switch value {
	case "array":
		return "a list"
	case "object":
		return "a mapping"
	case "bool":
		return "a boolean"
	case "string", "number":
		return "a " + value
	}
	return "the " + value // "number 1.5"
}
