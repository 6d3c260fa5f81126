package fleet

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/kinds"
)

const (
	// hashLabel is how Fleet finds a bundle's objects.
	hashLabel      = "objectset.rio.cattle.io/hash"
	idAnnotation   = "objectset.rio.cattle.io/id"
	pruneLabel     = "objectset.rio.cattle.io/prune"
	managedByLabel = "app.kubernetes.io/managed-by"

	// placeholderHash stands for the value of Fleet's label, which cannot be known offline.
	placeholderHash = "0000000000000000000000000000000000000000"
)

// helmRelease is what Fleet installs a bundle as, whatever the bundle is made of.
type helmRelease struct {
	name, namespace string
	keepsCRDs       bool
}

// desire returns a manifest as Fleet has it in the release, which is what it compares.
func (r helmRelease) desire(m manifest) manifest {
	m.value = withMetadata(m.value, "labels", map[string]any{hashLabel: placeholderHash})
	annotations := map[string]any{idAnnotation: "default-" + r.name}
	if r.keepsCRDs && m.kind.Kind == kinds.CRD.Kind {
		annotations["helm.sh/resource-policy"] = "keep"
	}
	m.value = withMetadata(m.value, "annotations", annotations)
	return m
}

// sent returns a desired object as Helm sends it.
func (r helmRelease) sent(desired map[string]any) map[string]any {
	return withMetadata(withMetadata(desired, "labels", map[string]any{managedByLabel: "Helm"}),
		"annotations", map[string]any{"meta.helm.sh/release-name": r.name, "meta.helm.sh/release-namespace": r.namespace})
}

// markedAs gives a desired object the values of Fleet's label and annotation that an export has. They cannot be known offline.
func (m manifest) markedAs(live map[string]any) manifest {
	m.value = withMetadata(withMetadata(m.value, "labels", map[string]any{hashLabel: hashOf(live)}),
		"annotations", map[string]any{idAnnotation: fieldAt(live, "metadata", "annotations", idAnnotation)})
	return m
}

func hashOf(object map[string]any) any { return fieldAt(object, "metadata", "labels", hashLabel) }

// withMetadata returns a copy of an object with more labels or annotations. A nil value removes one.
func withMetadata(object map[string]any, field string, values map[string]any) map[string]any {
	object = runtime.DeepCopyJSON(object)
	metadata, _ := object["metadata"].(map[string]any)
	if metadata != nil && metadata[field] == nil {
		metadata[field] = map[string]any{}
	}
	entries, isMap := metadata[field].(map[string]any)
	if !isMap {
		return object // the server says what is wrong with it
	}
	for key, value := range values {
		if entries[key] = value; value == nil {
			delete(entries, key)
		}
	}
	if len(entries) == 0 {
		delete(metadata, field)
	}
	return object
}
