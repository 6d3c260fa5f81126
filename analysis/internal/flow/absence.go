package flow

import (
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// isSparse reports whether a key may be absent although no schema lists it. The items of a list are taken to be alike.
func (w *walker) isSparse(t *term) bool {
	if w.subject == nil || !w.subject.Sparse {
		return false
	}
	_, named := t.step.(string)
	return t.parent == w.object || named && t.parent != nil && w.isSparse(t.parent)
}

// absenceOf asks the host about the place that a read misses.
func (w *walker) absenceOf(f failure) policy.Absence {
	if f.problem != Absent || w.subject == nil || w.subject.Lacking == nil {
		return policy.Absence{}
	}
	return w.subject.Lacking(f.term.steps()[1:])
}

// emptyRead is the value of a read that misses, under untypedIs. A place that is read further is an empty map.
func (w *walker) emptyRead(n *policy.Node, when cond, from, key variant) variant {
	name, _ := key.text()
	switch typ := from.Schema.At(name); {
	case typ != nil && typ.Kind != schema.Any:
		return w.emptyValue(when, typ)
	case n.Parent != nil && n.Parent.Target == n && (n.Parent.Kind == policy.Select || n.Parent.Kind == policy.Index):
		return w.emptyValue(when, plainType("object"))
	}
	return w.emptyValue(when, w.untypedIs)
}

func plainType(name string) *schema.Type { return schema.Variable("", map[string]any{"type": name}) }
