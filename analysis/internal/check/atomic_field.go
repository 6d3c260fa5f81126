package check

import (
	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

func atomicFields(x *expression) {
	if x.pass.policy != nil && x.pass.policy.ReplacesAtomics() {
		x.takeFindings(flow.Atomic, flow.CopiesAtomic)
	}
	for _, f := range x.takeFindings(flow.Atomic) {
		what := "is an atomic struct"
		switch typ := f.Got[0].Schema; {
		case typ.Kind == schema.List && !typ.Atomic:
			what = "is a list of atomic structs"
		case typ.Kind == schema.List:
			what = "is an atomic list"
		case typ.Kind == schema.Map:
			what = "is an atomic map"
		}
		_, path := splitPath(f.Path)
		x.add(graded(x.diagnose(diag.AtomicField, nameSpan(f.Node),
			"`%s` %s, which an apply configuration may not set, so %s %s; use a JSON patch",
			path, what, x.affected(f), x.consequence("may not mutate atomic arrays, maps or structs")), f))
	}
	for _, f := range x.takeFindings(flow.CopiesAtomic) {
		_, path := splitPath(f.Path)
		x.add(x.diagnose(diag.AtomicField, f.Node.Span,
			"this copies from the object, and `%s` is atomic, so %s that has it %s; give only what changes, as the rest is kept",
			path, x.affected(f), x.consequence("may not mutate atomic arrays, maps or structs")).As(diag.Warning))
	}
}
