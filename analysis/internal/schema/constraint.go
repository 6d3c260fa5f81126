package schema

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func definesConstraints(doc *source.Document) bool {
	return doc.GroupKind() == kinds.ConstraintTemplate
}

// ConstraintKind is the kind that a ConstraintTemplate defines.
func ConstraintKind(template *source.Document) GVK {
	kind := kinds.Constraint(template.Root.At("spec", "crd", "spec", "names", "kind").Str())
	return GVK{Group: kind.Group, Version: "v1beta1", Kind: kind.Kind}
}

// ParametersSchema is the schema that a ConstraintTemplate gives the parameters of its constraints, or nil.
// A legacy one keeps unknown fields at every level.
func ParametersSchema(template *source.Document) (node *source.Node, isLegacy bool) {
	validation := template.Root.At("spec", "crd", "spec", "validation")
	isLegacy, isSet := validation.Get("legacySchema").Value().(bool)
	if node = validation.Get("openAPIV3Schema"); node.IsNull() {
		node = nil
	}
	return node, isLegacy || !isSet && !strings.HasSuffix(template.APIVersion, "/v1")
}

// OfConstraints is the type of a ConstraintTemplate's constraints. It leaves out their match.
func OfConstraints(template *source.Document) *Type {
	node, isLegacy := ParametersSchema(template)
	parameters := definition{node: node}
	if parameters.raw, _ = node.Value().(map[string]any); isLegacy && parameters.raw["properties"] != nil {
		parameters.raw["type"] = "object"
	}
	holding := func(properties map[string]any) map[string]any {
		return map[string]any{"type": "object", "x-kubernetes-preserve-unknown-fields": true, "properties": properties}
	}
	spec := holding(map[string]any{"parameters": parameters.raw, "enforcementAction": map[string]any{"type": "string", "default": "deny"}})
	tr := &tree{custom: true, isOpen: isLegacy || node.Templated(), adjust: func(owner *Type, fields []*Field) []*Field {
		for _, f := range fields {
			if owner.Path == "spec" && f.Name == "parameters" {
				f.definition = parameters
			}
		}
		return fields
	}}
	root := tr.newType(nil, "", definition{raw: holding(map[string]any{"spec": spec})})
	root.Name = ConstraintKind(template).Kind
	return root
}
