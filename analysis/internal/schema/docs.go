package schema

import (
	"sync"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kubernetes/pkg/generated/openapi"
)

// builtinDoc describes a model, or with "model.field" one of its fields.
func builtinDoc(key string) string { return builtinDocs()[key] }

// builtinDocs costs some tens of milliseconds, which only an editor's first hover or completion pays.
var builtinDocs = sync.OnceValue(func() map[string]string {
	docs := map[string]string{}
	for name, model := range openapi.GetOpenAPIDefinitions(func(string) spec.Ref { return spec.Ref{} }) {
		docs[name] = model.Schema.Description
		for field, property := range model.Schema.Properties {
			docs[name+"."+field] = property.Description
		}
	}
	// The request has no OpenAPI.
	request := admissionv1.AdmissionRequest{}
	for field, doc := range request.SwaggerDoc() {
		if field != "" {
			field = "." + field
		}
		docs[request.OpenAPIModelName()+field] = doc
	}
	return docs
})
