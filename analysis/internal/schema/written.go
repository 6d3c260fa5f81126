package schema

import (
	"strings"
	"sync"
)

// modelKey names, in a schema that is derived from a Go type, the built-in model of that type.
const modelKey = "x-preadmit-model"

const jsonSchemaModel = "io.k8s.apiextensions-apiserver.pkg.apis.apiextensions.v1.JSONSchemaProps"

// Written is At for the author of a document. It goes on into the places whose schema leaves them open though they hold
// an OpenAPI schema, and takes a built-in model, with its documentation and enums, in place of a copy of its fields.
func (t *Type) Written(path ...any) *Type {
	for _, step := range path {
		switch t = t.At(step); {
		case t == nil:
			return nil
		case strings.HasPrefix(t.Name, "JSONSchemaPropsOr"), step == "openAPIV3Schema" && len(t.Fields()) == 0:
			t = modelType(jsonSchemaModel)
		case builtinModel(t.definition.text(modelKey)).raw != nil:
			t = modelType(t.definition.text(modelKey))
		}
	}
	return t
}

// modelTypes is bounded by the tables.
var modelTypes sync.Map

func modelType(name string) *Type {
	t, ok := modelTypes.Load(name)
	if !ok {
		t, _ = modelTypes.LoadOrStore(name, (&tree{}).newType(nil, "", definition{raw: map[string]any{"$ref": name}}))
	}
	return t.(*Type)
}
