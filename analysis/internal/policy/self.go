package policy

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A selfSchema is as much of a CRD's schema node as decides the type and size of self.
// Its digest lets an edit elsewhere in the CRD, or to a description or a rule, keep the compiled rules.
type selfSchema struct {
	structural schema.Structural
	isResource bool
	digest     [sha256.Size]byte
}

// declType is nil where the server can give self no type.
func (s *selfSchema) declType() *apiservercel.DeclType {
	declType := model.SchemaDeclType(&s.structural, s.isResource)
	if declType == nil {
		return nil
	}
	return declType.MaybeAssignTypeName("selfType")
}

// schemasWithRules lists the schema nodes of a CRD that have rules, parents first.
func schemasWithRules(root *source.Node) []Site {
	var reader schemaReader
	for _, version := range descend(root, "spec.versions.*") {
		reader.version = version
		reader.read(version.At("schema", "openAPIV3Schema"), true)
	}
	return reader.owners
}

type schemaReader struct {
	version *source.Node
	owners  []Site
}

func (r *schemaReader) read(node *source.Node, isRoot bool) *selfSchema {
	self := &selfSchema{}
	if node.Get("x-kubernetes-validations") != nil {
		r.owners = append(r.owners, Site{Owner: node, Version: r.version, self: self})
	}
	s := &self.structural
	s.ValueValidation = &schema.ValueValidation{}
	content := fmt.Append(nil, isRoot)
	child := func(name string, node *source.Node) *schema.Structural {
		read := r.read(node, false)
		content = append(append(content, name...), read.digest[:]...)
		return &read.structural
	}
	for _, field := range node.Fields() {
		switch key := field.Name; key {
		case "properties":
			s.Properties = map[string]schema.Structural{}
			for _, property := range field.Fields() {
				s.Properties[property.Name] = *child("."+property.Name, property)
			}
		case "items":
			s.Items = child(key, field)
		case "additionalProperties":
			if field.Kind == source.Mapping {
				s.AdditionalProperties = &schema.StructuralOrBool{Bool: true, Structural: child(key, field)}
			}
		default:
			if value, kept := readKeyword(s, key, field); kept {
				content = fmt.Appendf(content, "%s=%#v;", key, value)
			}
		}
	}
	self.isResource = isRoot || s.XEmbeddedResource
	self.digest = sha256.Sum256(content)
	return self
}

// readKeyword copies a keyword into s if it bears on types or sizes, and gives its value.
func readKeyword(s *schema.Structural, key string, field *source.Node) (value any, kept bool) {
	bound := func() *int64 {
		if n, ok := field.Value().(int64); ok {
			return &n
		}
		return nil
	}
	switch key {
	case "type":
		s.Type = field.Str()
	case "default":
		s.Default.Object = field.Value()
	case "format":
		s.ValueValidation.Format = field.Str()
	case "required":
		s.ValueValidation.Required = field.Strings()
	case "enum":
		for _, item := range field.Items() {
			s.ValueValidation.Enum = append(s.ValueValidation.Enum, schema.JSON{Object: item.Value()})
		}
	case "maxItems":
		s.ValueValidation.MaxItems = bound()
	case "maxLength":
		s.ValueValidation.MaxLength = bound()
	case "maxProperties":
		s.ValueValidation.MaxProperties = bound()
	case "x-kubernetes-int-or-string":
		s.XIntOrString = field.Value() == true
	case "x-kubernetes-embedded-resource":
		s.XEmbeddedResource = field.Value() == true
	default:
		return nil, false
	}
	return field.Value(), true
}
