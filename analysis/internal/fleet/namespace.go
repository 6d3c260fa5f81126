package fleet

import (
	"context"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// namespaceSettings are namespaceLabels and namespaceAnnotations, which Fleet puts on the release's namespace after each install.
type namespaceSettings struct {
	labels, annotations map[string]string
	origin              *source.Node // nil if there are none
}

// namespaceSettings has those of every target too: Fleet adds them all, whichever target holds.
func (c config) namespaceSettings() namespaceSettings {
	var s namespaceSettings
	collect := func(name string) map[string]string {
		values := map[string]string{}
		for _, options := range optionsIn(c.root) {
			for _, value := range at(options, name).Fields() {
				if values[value.Name] = value.Str(); s.origin == nil {
					s.origin = value.Parent
				}
			}
		}
		return values
	}
	s.labels = collect("namespaceLabels")
	s.annotations = collect("namespaceAnnotations")
	return s
}

// applyTo returns a namespace with the settings in place of all that it had. Pod Security's labels are neither set nor removed.
func (s namespaceSettings) applyTo(namespace map[string]any) map[string]any {
	u := unstructured.Unstructured{Object: runtime.DeepCopyJSON(namespace)}
	if len(s.labels) > 0 {
		isProtected := func(key string) bool {
			return key == corev1.LabelMetadataName || strings.HasPrefix(key, "pod-security.kubernetes.io/")
		}
		labels := maps.Clone(s.labels)
		maps.DeleteFunc(labels, func(key, _ string) bool { return isProtected(key) })
		for key, value := range u.GetLabels() {
			if isProtected(key) {
				labels[key] = value
			}
		}
		u.SetLabels(labels)
	}
	if len(s.annotations) > 0 {
		u.SetAnnotations(s.annotations)
	}
	return u.Object
}

// labelling is Fleet's update of the release's namespace.
type labelling struct {
	namespace manifest
	answer    *admission.Result
}

// label updates the release's namespace, which is so from then on. It returns nil if there is nothing to change.
func (a *agent) label(ctx context.Context, s namespaceSettings) (*labelling, error) {
	if s.origin == nil {
		return nil, nil
	}
	namespace := newManifest(admission.Object{Origin: s.origin, Value: map[string]any{
		"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": a.release.namespace},
	}})
	for _, object := range a.run.Cluster.Listed() {
		if newManifest(object).key() == namespace.key() {
			namespace.value = object.Value
		}
	}
	labelled := s.applyTo(namespace.value)
	if objectdiff.Equal(labelled, namespace.value) {
		return nil, nil
	}
	answer, err := a.send(ctx, a.run.Admit, namespace, labelled, namespace.value)
	return &labelling{namespace, answer}, err
}
