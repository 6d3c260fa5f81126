package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// unlistedEnums has the values of the built-in fields whose OpenAPI lists none, by type and field.
var unlistedEnums = map[[2]string][]string{
	{"ParamRef", "parameterNotFoundAction"}:       {"Deny", "Allow"},
	{"Validation", "reason"}:                      {"Invalid", "Forbidden", "RequestEntityTooLarge"},
	{"LabelSelectorRequirement", "operator"}:      {"In", "NotIn", "Exists", "DoesNotExist"},
	{"CustomResourceDefinitionSpec", "scope"}:     {"Namespaced", "Cluster"},
	{"CustomResourceConversion", "strategy"}:      {"None", "Webhook"},
	{"CustomResourceColumnDefinition", "type"}:    {"string", "integer", "number", "boolean", "date"},
	{"JSONSchemaProps", "type"}:                   {"object", "array", "string", "integer", "number", "boolean"},
	{"JSONSchemaProps", "x-kubernetes-list-type"}: {"atomic", "set", "map"},
	{"JSONSchemaProps", "x-kubernetes-map-type"}:  {"granular", "atomic"},
}

// schemaValues offers the values of a boolean or an enum in an object, less those that its list has already.
func (d *draft) schemaValues(node *source.Node) []Completion {
	typ, holder := d.objectType(node), d.objectType(node.Parent)
	if typ == nil {
		return nil
	} else if typ.Kind == schema.Bool {
		return booleans()
	}
	items := enumsOf([]*schema.Type{typ})
	if len(items) == 0 && holder != nil {
		items = values(unlistedEnums[[2]string{holder.Name, node.Name}]...)
	}
	if len(items) == 0 {
		items = values(d.hostChoices(node)...)
	}
	return slices.DeleteFunc(items, func(item Completion) bool { return slices.Contains(node.Parent.Strings(), item.Label) })
}

// hostChoices lists the values that the host of a document knows for a scalar.
func (d *draft) hostChoices(node *source.Node) []string {
	object, steps := d.objectAround(node)
	if object == nil {
		return nil
	}
	if _, kind := hosts.All.Of(object); kind != nil {
		for _, choice := range kind.Choices {
			if slices.Contains(policy.Descend(object.Root, choice.Path), object.Root.At(steps...)) {
				return choice.Values
			}
		}
	}
	return nil
}

func valuesOfShape(of *shape.Schema) (items []Completion) {
	for _, form := range shape.Forms(of) {
		for _, value := range form.Enum {
			if text, ok := value.(string); ok {
				items = append(items, values(text)...)
			}
		}
		if allows(form, "boolean") {
			items = append(items, booleans()...)
		}
	}
	return items
}

func booleans() []Completion {
	return []Completion{{Label: "true", Kind: Keyword}, {Label: "false", Kind: Keyword}}
}
