package gatekeeper

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	schemavalidation "k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A constraintSchema is that of the CRD which Gatekeeper makes of a template.
type constraintSchema struct {
	structural *structuralschema.Structural
	validator  schemavalidation.SchemaValidator
}

// commonSchema is what the schemas of all constraints have.
var commonSchema = sync.OnceValue(func() *source.Node {
	return source.NewFile("", `
type: object
properties:
  metadata: {type: object, properties: {name: {type: string, maxLength: 63}}}
  status: {x-kubernetes-preserve-unknown-fields: true}
  spec:
    type: object
    properties:
      enforcementAction: {type: string, default: deny}
      scopedEnforcementActions:
        type: array
        items:
          type: object
          properties:
            action: &text {type: string}
            enforcementPoints: {type: array, items: {type: object, properties: {name: *text}}}
      match:
        type: object
        properties:
          kinds: {type: array, items: {type: object, properties: {apiGroups: &texts {type: array, items: *text}, kinds: *texts}}}
          scope: *text
          source: {type: string, enum: [All, Generated, Original]}
          name: &pattern {type: string, pattern: '^\*?[-:a-z0-9]*\*?$'}
          namespaces: {type: array, items: *pattern}
          excludedNamespaces: {type: array, items: *pattern}
          labelSelector: &selector
            type: object
            properties:
              matchLabels: {type: object, additionalProperties: *text}
              matchExpressions:
                type: array
                items: {type: object, required: [key, operator], properties: {key: *text, operator: *text, values: *texts}}
          namespaceSelector: *selector
`).Documents()[0].Root
})

// constraintType is commonSchema for the editor, which takes the parameters from the template.
var constraintType = sync.OnceValue(func() *schema.Type {
	described := schema.DescribeGoType(reflect.TypeFor[schema.CustomResource[any]](), nil)
	spec := commonSchema().At("properties", "spec").Value().(map[string]any)
	spec["properties"].(map[string]any)["parameters"] = map[string]any{"type": "object"}
	described["properties"].(map[string]any)["spec"] = spec
	return schema.Variable("constraint", described)
})

// constraintSchemaOf gives nil, and the faults, for a template whose schema no CRD can have.
func constraintSchemaOf(template *source.Document, read reading) (*constraintSchema, field.ErrorList) {
	node, isLegacy := schema.ParametersSchema(template)
	fault := func(err error) (*constraintSchema, field.ErrorList) {
		return nil, field.ErrorList{field.Forbidden(field.NewPath(node.Path()), err.Error())}
	}
	var root, parameters apiextensionsv1.JSONSchemaProps
	_ = kube.ViaJSON(commonSchema().Value(), &root) // It is fixed.
	if err := kube.ViaJSON(read(node), &parameters); err != nil {
		return fault(err)
	}
	if isLegacy {
		keepUnknownFields(&parameters)
	}
	if isLegacy || node != nil {
		root.Properties["spec"].Properties["parameters"] = parameters
	}
	var internal apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&root, &internal, nil); err != nil {
		return fault(err)
	}
	structural, err := structuralschema.NewStructural(&internal)
	if err != nil {
		return fault(err)
	}
	if errs := structuralschema.ValidateStructural(nil, structural); len(errs) > 0 {
		for _, err := range errs {
			err.Field = node.Path() + strings.TrimPrefix(err.Field, "properties[spec].properties[parameters]")
		}
		return nil, errs
	}
	validator, _, err := schemavalidation.NewSchemaValidator(&internal)
	if err != nil {
		return fault(err)
	}
	return &constraintSchema{structural, validator}, nil
}

// keepUnknownFields makes a legacy schema structural.
func keepUnknownFields(s *apiextensionsv1.JSONSchemaProps) {
	if s.Type == "" || s.Type == "object" {
		s.XPreserveUnknownFields = new(true)
	} else if s.Type == "array" && (s.Items == nil || s.Items.Schema == nil && s.Items.JSONSchemas == nil) {
		s.Items = &apiextensionsv1.JSONSchemaPropsOrArray{Schema: &apiextensionsv1.JSONSchemaProps{}}
	}
	for name, property := range s.Properties {
		keepUnknownFields(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		keepUnknownFields(s.Items.Schema)
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		keepUnknownFields(s.AdditionalProperties.Schema)
	}
}

// fieldsAt lists those that the schema has at a path.
func (s *constraintSchema) fieldsAt(path []any) (names []string) {
	at := s.structural
	for _, step := range path {
		name, _ := step.(string)
		switch property, isListed := at.Properties[name]; {
		case isListed:
			at = &property
		case at.Items != nil:
			at = at.Items
		case at.AdditionalProperties != nil && at.AdditionalProperties.Structural != nil:
			at = at.AdditionalProperties.Structural
		}
	}
	return slices.Sorted(maps.Keys(at.Properties))
}
