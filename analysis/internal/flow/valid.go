package flow

import (
	"slices"

	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/kube"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// What follows holds of valid requests, and is used only under Input.OnlyValid.

// isBuiltIn reports whether a term is a place in the request's object, of a built-in kind, as the server has decoded it.
func (w *walker) isBuiltIn(t *term) bool {
	return w.OnlyValid && w.subject != nil && w.subject.Resource != nil && w.subject.Resource.Source == nil &&
		(t.root.path == "object" || t.root.path == "oldObject")
}

// neverEmpty reports whether a place that exists cannot be false, 0, "", [] or {}.
func (w *walker) neverEmpty(t *term) bool {
	if w.OnlyValid && t.schema != nil && t.schema.Kind == schema.String && t.schema.MinSize > 0 {
		return true
	}
	return w.isBuiltIn(t) && kube.OmitsEmpty(w.subject.Resource.Kind, t.steps()[1:])
}

// cannotBe reports whether a place never has a value.
func (w *walker) cannotBe(t *term, constant ref.Val) bool {
	isEmpty := constant == types.False || constant == types.IntZero || constant == types.String("")
	if number, ok := constantKey(constant).(float64); ok {
		if least, most := w.rangeOf(t); number < least || number > most {
			return true
		}
	}
	return isEmpty && w.neverEmpty(t)
}

// rangeOf gives the least and the greatest number that a place can hold.
func (w *walker) rangeOf(t *term) (least, most float64) {
	if !w.OnlyValid {
		return (*schema.Type)(nil).Range()
	}
	return t.schema.Range()
}

// isSetByPlugins holds only of a new Pod, since a test's stored one is taken as it is written.
func (w *walker) isSetByPlugins(t *term) bool {
	if !w.WithPlugins || !w.isBuiltIn(t) || !slices.Equal(w.subject.Operations, []string{"CREATE"}) {
		return false
	}
	return kube.SetByPlugins(w.subject.Resource.Kind, t.steps()[1:]) || w.subject.Kind() == "Pod" && t.path == "object.spec.tolerations"
}

func (w *walker) isForbidden(t *term) bool {
	return w.isBuiltIn(t) && kube.Forbids(w.subject.Kind(), t.steps()[1:], !slices.Equal(w.subject.Operations, []string{"CREATE"}))
}
