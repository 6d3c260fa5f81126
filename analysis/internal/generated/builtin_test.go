package generated

import (
	"testing"

	"k8s.io/client-go/kubernetes/scheme"

	"github.com/preadmit/preadmit/analysis/internal/marker"
	models "github.com/preadmit/preadmit/analysis/internal/schema"
)

// Some hold themselves, as a Workload does.
func TestEveryBuiltInTypeExpands(t *testing.T) {
	at := marker.Of(marker.NewFile("types.go", "package v1; type T int")).Types[0]
	for kind := range scheme.Scheme.AllKnownTypes() {
		for name, model := range models.OpenAPI(kind) {
			m := &merger{Version: &Version{}, merging: merging{drafts: true}, path: []string{".self"}}
			node, _ := m.node(nil, new(builtinSchema(name)), at)
			if _, isWellKnown := wellKnown[name]; !isWellKnown && len(node.Get("properties").Fields()) != len(model.Properties) {
				t.Fatalf("%s has %d fields, and its model %d", name, len(node.Get("properties").Fields()), len(model.Properties))
			}
		}
	}
}
