package flow

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/kube"
)

// isAverted reports whether a failure is for want of a field that the default admission plugins set. The walk still takes
// such a field for optional, so that its proofs also hold of tests that run without the plugins.
func (w *walker) isAverted(f failure) bool {
	if f.problem != Absent && f.problem != PatchAbsent || f.term == nil || w.subject.Resource == nil {
		return false
	}
	root := f.term.root.path
	return (root == "object" || root == "oldObject") && kube.SetByPlugins(w.subject.Resource.Kind, f.term.steps()[1:])
}

// isSetByRegistry reports whether the server fills in a place after the mutating policies, and before the validating ones.
func (w *walker) isSetByRegistry(t *term) bool {
	return t.path == "object.spec.audiences" && w.subject.Resource != nil && w.subject.Resource.Path() == "serviceaccounts/token" &&
		!slices.ContainsFunc(w.expressions, func(e *Expression) bool { return e.IsMutation() })
}
