package query

import (
	"slices"

	kubeschema "k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/preadmit/preadmit/analysis/internal/hosts"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/schema"
	"github.com/preadmit/preadmit/analysis/internal/shape"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// shapeOf gives what a format of ours, a test's or the settings', says of a node. It may be nil.
func (d *draft) shapeOf(node *source.Node) *shape.Schema {
	if format := d.formatOf(node.Doc); format != nil {
		return shape.At(format.Schema(), node)
	} else if d.isSettings() {
		return shape.At(SettingsSchema(), node)
	}
	return nil
}

// objectType gives the schema of a node in a host's document, in a custom resource, or in an object of a test. It is nil
// in any other document: a Deployment is left to the YAML language server.
func (d *draft) objectType(node *source.Node) *schema.Type {
	switch {
	case node == nil:
		return nil
	case d.formatOf(node.Doc) != nil:
		return d.typeInTest(node)
	case hosts.All.Reads(node.Doc) || d.isCustomResource(node.Doc):
		return d.typeIn(node.Doc, node.Steps())
	}
	return nil
}

func (d *draft) isCustomResource(doc *source.Document) bool {
	if doc.Kind == "" {
		return false
	}
	resource := d.World.Catalog.ResourceOf(kubeschema.FromAPIVersionAndKind(doc.APIVersion, doc.Kind))
	return resource != nil && resource.Source != nil
}

// typeIn gives the schema of a place in an object, or nil.
func (d *draft) typeIn(object *source.Document, steps []any) *schema.Type {
	if binding := model.BindingOf(object); binding != nil && binding.IsParam() && len(steps) > 1 && steps[1] == "parameters" {
		if template := binding.Policy(d.World); template != nil && template.Spec != nil {
			return schema.OfConstraints(template.Doc).At(steps...)
		}
	}
	root := d.rootType(object)
	// An object can carry others, as a ManifestWork does.
	for depth := len(steps); depth > 0; depth-- {
		inner := object.Root.At(steps[:depth]...)
		if inner.Get("apiVersion") == nil {
			continue
		}
		declared := root.Written(steps[:depth]...)
		isOpen := declared != nil && (declared.Kind == schema.Any || declared.Open && declared.Field("spec") == nil)
		if carried := d.rootType(source.Embedded(inner)); isOpen && carried != nil {
			return carried.Written(steps[depth:]...)
		}
	}
	return root.Written(steps...)
}

// rootType prefers the schema of Kubernetes or of the workspace's CRD, which is documented, to a host's own.
func (d *draft) rootType(object *source.Document) *schema.Type {
	gvk := kubeschema.FromAPIVersionAndKind(object.APIVersion, object.Kind)
	_, kind := hosts.All.Of(object)
	if kind != nil && kind.AnyName {
		return kind.Fields() // The catalog has only a constraint's parameters.
	}
	switch root := d.World.Catalog.Type(gvk); {
	case root != nil || kind == nil:
		return root
	case kind.File != nil:
		return kind.File.Schema()
	case kind.Fields != nil:
		return kind.Fields()
	}
	return d.World.Catalog.Type(schema.GVK{Group: kind.Group, Version: kind.Version, Kind: kind.Kind.Kind})
}

// isHeader reports whether a path in an object is that of its apiVersion or its kind.
func isHeader(steps []any) bool {
	return slices.Equal(steps, []any{"apiVersion"}) || slices.Equal(steps, []any{"kind"})
}

// fieldDefinition finds the property of a CRD that a key of an object stands for.
func (d *draft) fieldDefinition(node *source.Node) []source.Location {
	if field := d.objectType(node.Parent).Field(node.Name); field != nil && field.Node() != nil {
		return []source.Location{field.Node().Key.Location()}
	}
	return nil
}

// describeKey explains a key that has a schema. It gives "" for any other.
func (d *draft) describeKey(node *source.Node) string {
	if field := d.objectType(node.Parent).Field(node.Name); field != nil {
		return paragraphs(codeBlock(oneLine(node.Name)+": "+d.objectType(node).String()), describeField(field))
	}
	if of := d.shapeOf(node); of != nil {
		return prose(of.Description)
	}
	return ""
}
