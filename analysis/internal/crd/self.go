package crd

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	apiextensionscel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	celmodel "k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	apiservercel "k8s.io/apiserver/pkg/cel"

	"github.com/preadmit/preadmit/analysis/internal/cache"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A selfSchema is the policy.SelfSchema of a node.
type selfSchema struct {
	structural structuralschema.Structural
	isResource bool
	digest     cache.Digest
}

func (s *selfSchema) Digest() cache.Digest { return s.digest }

func (s *selfSchema) DeclType() *apiservercel.DeclType {
	declType := celmodel.SchemaDeclType(&s.structural, s.isResource)
	if declType == nil {
		return nil
	}
	return declType.MaybeAssignTypeName("selfType")
}

// schemasWithRules lists the schema nodes of a CRD that have rules, parents first.
func schemasWithRules(root *source.Node) []policy.Site {
	var reader schemaReader
	for _, version := range policy.Descend(root, "spec.versions.*") {
		reader.version = version
		reader.read(version.At("schema", "openAPIV3Schema"), true)
	}
	return reader.owners
}

type schemaReader struct {
	version *source.Node
	owners  []policy.Site
}

func (r *schemaReader) read(node *source.Node, isRoot bool) *selfSchema {
	self := &selfSchema{}
	if node.Get("x-kubernetes-validations") != nil {
		r.owners = append(r.owners, policy.Site{Owner: node, Version: r.version, Schema: self})
	}
	s := &self.structural
	s.ValueValidation = &structuralschema.ValueValidation{}
	content := strconv.AppendBool(make([]byte, 0, 128), isRoot)
	child := func(name string, node *source.Node) *structuralschema.Structural {
		read := r.read(node, false)
		content = append(append(content, name...), read.digest[:]...)
		return &read.structural
	}
	for _, field := range node.Fields() {
		switch key := field.Name; key {
		case "properties":
			s.Properties = map[string]structuralschema.Structural{}
			for _, property := range field.Fields() {
				s.Properties[property.Name] = *child("."+property.Name, property)
			}
		case "items":
			s.Items = child(key, field)
		case "additionalProperties":
			if field.Kind == source.Mapping {
				s.AdditionalProperties = &structuralschema.StructuralOrBool{Bool: true, Structural: child(key, field)}
			}
		default:
			if readKeyword(s, key, field) {
				content = appendContent(content, field)
			}
		}
	}
	self.isResource = isRoot || s.XEmbeddedResource
	self.digest = sha256.Sum256(content)
	return self
}

// appendContent spells a node so that no other value has the same spelling.
func appendContent(content []byte, node *source.Node) []byte {
	content = append(binary.AppendUvarint(content, uint64(len(node.Name))), node.Name...)
	content = binary.AppendUvarint(append(content, byte(node.Kind)), uint64(len(node.Children)))
	for _, child := range node.Children {
		content = appendContent(content, child)
	}
	if node.Kind != source.Scalar {
		return content
	} else if text, isText := node.Value().(string); isText {
		return append(binary.AppendUvarint(append(content, '"'), uint64(len(text))), text...)
	}
	return fmt.Appendf(content, "=%#v;", node.Value())
}

// readKeyword copies a keyword into s if it bears on types or sizes.
func readKeyword(s *structuralschema.Structural, key string, field *source.Node) (kept bool) {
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
			s.ValueValidation.Enum = append(s.ValueValidation.Enum, structuralschema.JSON{Object: item.Value()})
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
		return false
	}
	return true
}

// holdsOf reports whether a CRD's rule is plainly true of a value that has not changed.
// False proves nothing: only the server's validator knows all that the schema means.
func holdsOf(e policy.Expression, value any) bool {
	if e.Checked == nil || e.OptionalOldSelf {
		return false
	}
	type ofValue cache.Digest
	digest, err := cache.DigestOf(value)
	return err == nil && policy.Derived(e.Compiled, ofValue(digest), func() bool {
		program, err := e.Env.Program(e.Checked, cel.CostLimit(e.Role.CostLimit))
		if err != nil {
			return false
		}
		result, _, _ := program.Eval(unchanged(e, value)) // The cost limit ends it.
		return result == types.True
	})
}

// unchanged gives a rule's variables for an update that leaves a value as it is.
func unchanged(e policy.Expression, value any) map[string]any {
	self := apiextensionscel.UnstructuredToVal(value, &e.Schema.(*selfSchema).structural)
	if e.OptionalOldSelf {
		return map[string]any{"self": self, "oldSelf": types.OptionalOf(self)}
	}
	return map[string]any{"self": self, "oldSelf": self}
}
