package admission

import (
	"context"
	"sync"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

// Prepare starts to build, on another core, what the first request needs: the CEL environments and the tables
// of kinds. A caller that has files to parse meanwhile saves that wait.
var Prepare = sync.OnceFunc(func() {
	go func() {
		everything := []any{"*"}
		policy := map[string]any{
			"apiVersion": "admissionregistration.k8s.io/v1", "kind": kinds.ValidatingPolicy.Kind,
			"metadata": map[string]any{"name": "prepare"},
			"spec": map[string]any{
				"matchConstraints": map[string]any{"resourceRules": []any{
					map[string]any{"apiGroups": everything, "apiVersions": everything, "operations": everything, "resources": everything},
				}},
				"validations": []any{map[string]any{"expression": "object.metadata.name.size() > 0"}},
			},
		}
		pod := map[string]any{"apiVersion": "v1", "kind": "Pod", "metadata": map[string]any{"name": "prepare"}}
		if cluster, err := NewCluster([]Object{{Value: policy}}, "default"); err == nil {
			_, _ = cluster.Admit(context.Background(), Request{Object: pod, OmitObject: true}) // only the caches matter
		}
	}()
})
