package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	strictjson "sigs.k8s.io/json"
)

// Problem is a reason why an object does not decode.
type Problem struct {
	Path    []any // keys and indexes down to the field at fault; empty if it is not known
	Unknown bool  // the kind has no such field
	Message string
}

// KindOf reads an object's apiVersion and kind.
func KindOf(value map[string]any) schema.GroupVersionKind {
	return (&unstructured.Unstructured{Object: value}).GroupVersionKind()
}

// Decode reads a built-in object as the server does: strictly, with defaults, into its internal type.
// The object is nil if a problem is anything but an unknown field.
func Decode(value map[string]any) (runtime.Object, []Problem) {
	kind := KindOf(value)
	scheme := Scheme(kind.Group)
	if scheme == nil || !scheme.Recognizes(kind) {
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
		return nil, []Problem{malformed(data, err)}
	}
	var problems []Problem
	for _, err := range unknown {
		problem := Problem{Unknown: true, Message: err.Error()}
		if field, ok := errors.AsType[strictjson.FieldError](err); ok {
			problem.Path = ParsePath(value, field.FieldPath())
		}
		problems = append(problems, problem)
	}
	scheme.Default(object)
	internal, err := scheme.UnsafeConvertToVersion(object, runtime.InternalGroupVersioner)
	if err != nil {
		return nil, append(problems, Problem{Message: err.Error()})
	}
	return internal, problems
}

// Convert turns an internal object into a version of its kind. The two may share memory.
func Convert(internal runtime.Object, version schema.GroupVersion) (runtime.Object, error) {
	return Scheme(version.Group).UnsafeConvertToVersion(internal, version)
}

// malformed words a decoding error for someone who wrote YAML, not Go.
func malformed(data []byte, err error) Problem {
	mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return Problem{Message: err.Error()}
	}
	path := pathAt(data, mismatch.Offset)
	// A type with a decoder of its own counts the offset from its own start.
	if !endsInField(path, mismatch.Field) {
		return Problem{Message: fmt.Sprintf("%s must be %s, not %s", mismatch.Field, describeType(mismatch.Type), describeJSON(mismatch.Value))}
	}
	return Problem{Path: path, Message: fmt.Sprintf("%s must be %s, not %s", FormatPath(path), describeType(mismatch.Type), describeJSON(mismatch.Value))}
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

// pathAt finds the value whose first token ends at or after an offset.
func pathAt(data []byte, offset int64) []any {
	decoder := json.NewDecoder(bytes.NewReader(data))
	var path []any
	var find func() bool
	find = func() bool {
		token, err := decoder.Token()
		if err != nil || decoder.InputOffset() >= offset {
			return true
		}
		if token != json.Delim('{') && token != json.Delim('[') {
			return false
		}
		for index := 0; decoder.More(); index++ {
			var step any = index
			if token == json.Delim('{') {
				step, _ = decoder.Token() // the data is our own encoding
			}
			if path = append(path, step); find() {
				return true
			}
			path = path[:len(path)-1]
		}
		_, err = decoder.Token()
		return err != nil
	}
	find()
	return path
}
