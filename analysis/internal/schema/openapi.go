package schema

import (
	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

var referencePattern = pattern.Lazy(`"#/components/schemas/([^"]+)"`)

// Model gives a built-in type by its name in OpenAPI, or nil. Callers share it, and must not change it.
func Model(name string) *spec.Schema { return decodedModel[*spec.Schema](&openAPIModels, name) }

// OpenAPI returns the models that a built-in kind is made of, as
// managedfields.NewTypeConverter takes them, or nil for any other kind.
func OpenAPI(kind GVK) map[string]*spec.Schema {
	root, ok := kindTable.lookup(kindKey(kind))
	if !ok {
		return nil
	}
	models := map[string]*spec.Schema{}
	for pending := []string{root}; len(pending) > 0; pending = pending[1:] {
		name := pending[0]
		if models[name] != nil {
			continue
		}
		row, _ := modelTable.lookup(name)
		models[name] = decodeRow[*spec.Schema](row)
		for _, match := range referencePattern().FindAllStringSubmatch(row, -1) {
			pending = append(pending, match[1])
		}
	}
	models[root].AddExtension("x-kubernetes-group-version-kind", []any{
		map[string]any{"group": kind.Group, "version": kind.Version, "kind": kind.Kind},
	})
	return models
}
