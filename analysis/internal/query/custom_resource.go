package query

import (
	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// customType gives the schema of a node in a resource that a workspace CRD or template defines, or nil. Built-in kinds are left
// to the YAML language server, which has their schemas.
func (d *draft) customType(node *source.Node) *schema.Type {
	if node == nil {
		return nil
	} else if binding := model.BindingOf(node.Doc); binding != nil && binding.IsParam() {
		if template := binding.Policy(d.World); template != nil && template.Spec != nil {
			return schema.OfConstraints(template.Doc).At(node.Steps()...)
		}
	} else if hosts.All.Reads(node.Doc) {
		return nil
	}
	kind := kubeschema.FromAPIVersionAndKind(node.Doc.APIVersion, node.Doc.Kind)
	if kind.Kind == "" {
		return nil
	} else if resource := d.World.Catalog.ResourceOf(kind); resource == nil || resource.Source == nil {
		return nil
	}
	return d.World.Catalog.Type(kind).At(node.Steps()...)
}

// fieldDefinition finds the property of a CRD that a key of an object stands for.
func (d *draft) fieldDefinition(node *source.Node) []source.Location {
	if field := d.objectType(node.Parent).Field(node.Name); field != nil && field.Node() != nil {
		return []source.Location{field.Node().Key.Location()}
	}
	return nil
}

// valuesOfType offers the values of a boolean or an enum. The type may be nil.
func valuesOfType(typ *schema.Type) []Completion {
	switch {
	case typ == nil:
		return nil
	case typ.Kind == schema.Bool:
		return booleans()
	}
	return enumsOf([]*schema.Type{typ})
}

func booleans() []Completion {
	return []Completion{{Label: "true", Kind: Keyword}, {Label: "false", Kind: Keyword}}
}
