package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// PluginFields are those of a Pod's spec that the default admission plugins fill in.
var PluginFields = []string{"serviceAccountName", "serviceAccount", "priority", "preemptionPolicy"}

// SetByPlugins reports whether the default admission plugins give a field to each object of a kind, before any policy or webhook
// sees it. They do so for a Pod, and not for a workload's template.
func SetByPlugins(kind schema.GroupVersionKind, steps []any) bool {
	return kind == corev1.SchemeGroupVersion.WithKind("Pod") && len(steps) == 2 && steps[0] == "spec" &&
		slices.ContainsFunc(PluginFields, func(name string) bool { return steps[1] == name })
}
