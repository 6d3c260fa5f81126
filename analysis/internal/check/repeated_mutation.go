package check

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/model"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// repeatedMutations finds a patch that adds an item to a list, in a policy that can meet its own result and never looks for it.
func repeatedMutations(x *expression) {
	for _, f := range x.takeFindings(flow.PatchAppends) {
		again := "again on each update"
		if x.pass.policy.Reinvokes() {
			again = "twice under `reinvocationPolicy: IfNeeded`"
		} else if !slices.Contains(f.Operations, "UPDATE") {
			continue
		}
		if _, path := splitPath(f.Path); !x.pass.looksForItsResult() {
			x.add(x.diagnose(diag.RepeatedMutation, f.Node.Span,
				"this adds its item to `%s` %s; add a match condition that is false once the item is there", path, again))
		}
	}
}

// looksForItsResult reports whether a policy or a binding of it looks at anything that the policy writes.
func (p *pass) looksForItsResult() bool {
	selects := p.selectsByLabel()
	for _, e := range p.Flow.Expressions {
		for _, written := range e.Writes {
			counts := func(n *policy.Node) bool { return written.Kind != schema.List || looksInside(n) }
			if selects && written.Path == "metadata.labels" || slices.ContainsFunc(p.mentionsOf(written.Path), counts) {
				return true
			}
		}
	}
	return p.Doc.Partial
}

// looksInside is false for what a patch does to make sure that a list is there, or to keep its items.
func looksInside(n *policy.Node) bool {
	return n.Parent != nil && !isOperandOf(n, "has", "hasValue", "orValue", operators.Add, operators.Conditional)
}

func (p *pass) selectsByLabel() bool {
	return p.policy != nil && !p.policy.Match().ObjectSelector().IsNull() ||
		slices.ContainsFunc(p.input.Bindings, func(b *model.Binding) bool { return !b.Match().ObjectSelector().IsNull() })
}
