package main

import (
	"log"
	"path"
	"strings"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kubernetes/pkg/generated/openapi"

	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// api is the part of Kubernetes' OpenAPI that a request can carry.
type api struct {
	all    map[string]common.OpenAPIDefinition
	kinds  map[schema.GVK]string
	models map[string]*spec.Schema
}

func reference(model string) spec.Ref { return spec.MustCreateRef("#/components/schemas/" + model) }

// referent is the model that s refers to, or "".
func referent(s *spec.Schema) string {
	if s.Ref.String() == "" {
		return ""
	}
	return path.Base(s.Ref.String())
}

func readModels(resources []*schema.Resource) *api {
	a := &api{
		all:   openapi.GetOpenAPIDefinitions(reference),
		kinds: map[schema.GVK]string{}, models: map[string]*spec.Schema{},
	}
	for _, r := range resources {
		a.kinds[r.Kind] = a.modelOf(r.Kind)
		a.add(a.kinds[r.Kind])
	}
	a.add(metav1.TypeMeta{}.OpenAPIModelName())
	a.addRequest()
	return a
}

// modelOf relies on a group's Go package being named after the group's first label.
func (a *api) modelOf(kind schema.GVK) string {
	label, _, _ := strings.Cut(kind.Group, ".")
	if renamed, ok := map[string]string{"": "core", "internal": "apiserverinternal"}[label]; ok {
		label = renamed
	}
	for _, prefix := range []string{"io.k8s.api.", "io.k8s.apiextensions-apiserver.pkg.apis.", "io.k8s.kube-aggregator.pkg.apis."} {
		name := prefix + label + "." + kind.Version + "." + kind.Kind
		if _, ok := a.all[name]; ok {
			return name
		}
	}
	log.Fatalf("no OpenAPI model for %v", kind)
	return ""
}

// add takes a model and all that it refers to, less their descriptions.
func (a *api) add(name string) {
	if a.models[name] != nil {
		return
	}
	model := a.all[name].Schema
	a.models[name] = &model
	delete(model.Extensions, common.ExtensionV2Schema)
	model.Description = ""
	for field, property := range model.Properties {
		property.Description = ""
		model.Properties[field] = property
	}
	for _, dependency := range a.all[name].Dependencies {
		a.add(dependency)
	}
}

// addRequest describes `request`, which has no OpenAPI, with the fields that the server declares to CEL.
func (a *api) addRequest() {
	request := admissionv1.AdmissionRequest{}
	model := a.declared(cel.BuildRequestType())
	for field, property := range model.Properties {
		if field == "operation" {
			property.Enum = []any{admissionv1.Create, admissionv1.Update, admissionv1.Delete, admissionv1.Connect}
		}
		model.Properties[field] = property
	}
	a.all[request.OpenAPIModelName()] = common.OpenAPIDefinition{Schema: *model}
	a.add(request.OpenAPIModelName())
}

func (a *api) declared(t *apiservercel.DeclType) *spec.Schema {
	model := (&spec.Schema{}).Typed("object", "")
	for name, field := range t.Fields {
		property := &spec.Schema{}
		switch typeName := field.Type.TypeName(); typeName {
		case "string":
			property = spec.StringProperty()
		case "bool":
			property = spec.BoolProperty()
		case "kubernetes.UserInfo":
			property.Ref = reference("io.k8s.api.authentication.v1.UserInfo")
		case "kubernetes.GroupVersionKind", "kubernetes.GroupVersionResource":
			property.Ref = reference("io.k8s.apimachinery.pkg.apis.meta.v1" + path.Ext(typeName))
		}
		if name := referent(property); name != "" {
			a.add(name)
		}
		model.SetProperty(name, *property)
	}
	return model
}

func kindKey(kind schema.GVK) string { return kind.GroupVersion().String() + " " + kind.Kind }

func (a *api) kindRows() map[string]string {
	rows := map[string]string{}
	for kind, model := range a.kinds {
		rows[kindKey(kind)] = model
	}
	return rows
}

func (a *api) modelRows() map[string]string {
	rows := map[string]string{}
	for name, model := range a.models {
		rows[name] = encode(model)
	}
	return rows
}
