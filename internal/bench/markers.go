//go:build linux

package main

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// markers types into the Go types of a CRD of the usual size, and of the one with the most rules.
func (b *bench) markers() {
	for _, plural := range []string{"gateways", "httproutes"} {
		dir := filepath.Join(b.scratch, "operator-"+plural)
		text := read(b.gatewayCRD(plural))
		var crd apiextensionsv1.CustomResourceDefinition
		check(yaml.Unmarshal([]byte(text), &crd))
		types := goTypes(crd)
		write(filepath.Join(dir, "crd.yaml"), text)
		write(filepath.Join(dir, "types.go"), types)
		name := fmt.Sprintf("the Go types of %s, with %d markers", crd.Spec.Names.Kind, strings.Count(types, "XValidation"))
		b.typing(name, dir, "types.go", "self.type", "type")
	}
}

// goTypes writes the types that the first version of a CRD could have been generated from. Equal structs are one type.
func goTypes(crd apiextensionsv1.CustomResourceDefinition) string {
	version, w := crd.Spec.Versions[0], typeWriter{names: map[string]string{}}
	spec := w.typeOf(version.Schema.OpenAPIV3Schema.Properties["spec"])
	return fmt.Sprintf(strings.ReplaceAll(`// +groupName=%s
package %s

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

type %s struct {
	metav1.TypeMeta   'json:",inline"'
	metav1.ObjectMeta 'json:"metadata,omitempty"'
	Spec %s 'json:"spec"'
}
`, "'", "`"), crd.Spec.Group, version.Name, crd.Spec.Names.Kind, spec) + w.text
}

type typeWriter struct {
	text string
	// names are those of the types so far, by their text.
	names map[string]string
}

func (w *typeWriter) typeOf(schema apiextensionsv1.JSONSchemaProps) string {
	written := map[string]string{"string": "string", "integer": "int32", "boolean": "bool"}[schema.Type]
	switch {
	case schema.Items != nil:
		written = "[]" + w.typeOf(*schema.Items.Schema)
	case schema.AdditionalProperties != nil:
		written = "map[string]" + w.typeOf(*schema.AdditionalProperties.Schema)
	case schema.Type == "object":
		written = w.structOf(schema)
	}
	var markers string
	for _, rule := range schema.XValidations {
		markers += fmt.Sprintf("// +kubebuilder:validation:XValidation:message=%q,rule=%q\n", rule.Message, rule.Rule)
	}
	if markers == "" && schema.Type != "object" {
		return written
	}
	if w.names[markers+written] == "" {
		w.names[markers+written] = fmt.Sprintf("Part%d", len(w.names))
		w.text += fmt.Sprintf("\n%stype %s %s\n", markers, w.names[markers+written], written)
	}
	return w.names[markers+written]
}

func (w *typeWriter) structOf(schema apiextensionsv1.JSONSchemaProps) string {
	text := "struct {\n"
	for _, name := range slices.Sorted(maps.Keys(schema.Properties)) {
		field, tag := schema.Properties[name], name
		if !slices.Contains(schema.Required, name) {
			tag += ",omitempty"
		}
		comment := strings.ReplaceAll(field.Description, "\n", "\n\t// ")
		text += fmt.Sprintf("\t// %s\n\tField_%s %s `json:%q`\n", comment, name, w.typeOf(field), tag)
	}
	return text + "}"
}
