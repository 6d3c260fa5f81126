package probe

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/admission"
	"github.com/preadmit/preadmit/analysis/internal/diag"
)

func mayAddFinalizer(t *target) bool {
	return t.Policy.Mutates() && t.binding != nil && t.spells("finalizers") && len(t.matching(admission.Update)) > 0
}

func finalizersOf(object map[string]any) []any {
	names, _ := partOf(object, "metadata")["finalizers"].([]any)
	return names
}

// stickyFinalizer reports a mutation that puts its finalizer back in the very update that takes it off.
func stickyFinalizer(t *target) []Finding {
	for _, r := range t.matching(admission.Update) {
		c := t.clusterFor(r)
		if c == nil {
			continue
		}
		least := c.least(admission.Update, admission.User{})
		for _, mutation := range c.mutations() {
			if least == nil {
				break
			}
			mutated := least.Mutated(t.ctx, mutation)
			if mutated == nil {
				continue
			}
			for _, name := range finalizersOf(mutated.Trace.Result.Object) {
				removal := c.release(finalizer{name: name.(string)}, mutated.Request.Object, mutated.Cluster)
				if removal != nil && slices.ContainsFunc(removal.Trace.Result.Mutations, func(m admission.Mutation) bool {
					return m.Rule == mutation.Node && slices.Contains(finalizersOf(m.After), name)
				}) && slices.Contains(finalizersOf(removal.Trace.Result.Object), name) {
					return c.finding(diag.New(diag.LockOut, c.written(mutation.Node).Head(),
						"this puts `%s` back in the update that takes it off, so %s stays Terminating; "+
							"match only CREATE, or skip an object that has a `deletionTimestamp`", name, t.named(r)).
						WithFix(t.onlyOnCreation(r)), removal)
				}
			}
		}
	}
	return nil
}
