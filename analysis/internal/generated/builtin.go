package generated

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/util"
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	models "github.com/preadmit/preadmit/analysis/internal/schema"
)

// Kubernetes' own types are known by their OpenAPI models. Those give the fields and their types, but not the bounds and defaults
// that controller-gen finds in the source, and a project may use another release. So they never stand in a CRD that tests run on.

const machinery = "io.k8s.apimachinery.pkg."

// wellKnown are the types for which controller-gen has schemas of its own.
var wellKnown = map[string]schema{
	machinery + "apis.meta.v1.Time":       {kind: "string", format: "date-time"},
	machinery + "apis.meta.v1.MicroTime":  {kind: "string", format: "date-time"},
	machinery + "apis.meta.v1.Duration":   {kind: "string"},
	models.ObjectMetaModel:                {}, // Its fields depend on a flag.
	machinery + "api.resource.Quantity":   {flag: intOrString},
	machinery + "util.intstr.IntOrString": {flag: intOrString},
}

// modelName gives that of a type from k8s.io/api or k8s.io/apimachinery, and "" for any other.
func modelName(e *marker.Expr, in *marker.File) string {
	for _, spec := range in.Imports {
		if cmp.Or(spec.Name, path.Base(spec.Path)) == e.Package &&
			(strings.HasPrefix(spec.Path, "k8s.io/api/") || strings.HasPrefix(spec.Path, "k8s.io/apimachinery/")) {
			return util.ToRESTFriendlyName(spec.Path + "." + e.Name)
		}
	}
	return ""
}

// builtinSchema gives that of a type by its model's name.
func builtinSchema(name string) schema {
	s, isWellKnown := wellKnown[name]
	s.open = toBuiltin
	if !isWellKnown {
		if model := models.Model(name); model != nil && len(model.Properties) > 0 {
			s.model = model
		}
	}
	return s
}

// modelled gives the schema of a part of a model.
func modelled(model spec.Schema) schema {
	if len(model.AllOf) == 1 {
		model = model.AllOf[0]
	}
	if reference := model.Ref.String(); reference != "" {
		return builtinSchema(path.Base(reference))
	} else if len(model.Type) != 1 {
		return schema{open: toBuiltin}
	}
	return schema{open: toBuiltin, model: &model}
}

// expanded gives a schema what its model says of the value itself. Its fields stand at a declaration.
func (s schema) expanded(at *marker.Decl) *schema {
	model := s.model
	s.kind, s.format, s.open, s.model, s.properties = model.Type[0], model.Format, closed, nil, fieldsOf(model, at)
	if model.Items != nil {
		s.elem = new(modelled(*model.Items.Schema))
	} else if model.AdditionalProperties != nil {
		s.elem = new(modelled(*model.AdditionalProperties.Schema))
	}
	return &s
}

func fieldsOf(model *spec.Schema, at *marker.Decl) (fields []property) {
	for _, name := range slices.Sorted(maps.Keys(model.Properties)) {
		field := &marker.Decl{File: at.File, Node: at.Node, JSON: name, OmitEmpty: !slices.Contains(model.Required, name)}
		fields = append(fields, property{schema: new(modelled(model.Properties[name])), field: field})
	}
	return fields
}
