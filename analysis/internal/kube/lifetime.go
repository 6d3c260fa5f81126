package kube

import (
	"math"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Lifetime gives the minor version that first serves a built-in kind, and the first that no longer does, by the tags of its Go type.
func Lifetime(kind schema.GroupVersionKind) (since, until int, known bool) {
	scheme := Scheme(kind.Group)
	if scheme == nil {
		return 0, 0, false
	}
	object, err := scheme.New(kind)
	introduced, ok := object.(interface{ APILifecycleIntroduced() (int, int) })
	if err != nil || !ok {
		return 0, 0, false
	}
	_, since = introduced.APILifecycleIntroduced()
	until = math.MaxInt
	if removed, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, until = removed.APILifecycleRemoved()
	}
	return since, until, true
}
