package check

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/flow"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/schema"
)

// schemasOf lists the schemas of the places that a node can stand for.
func schemasOf(e *flow.Expression, n *policy.Node) []*schema.Type {
	var schemas []*schema.Type
	for _, typ := range e.Info(n).Types {
		if typ.Schema != nil && n.Kind != policy.Struct && n.Kind != policy.Entry {
			schemas = append(schemas, typ.Schema)
		}
	}
	return schemas
}

// mentionsOf lists the nodes, in all the document's expressions, that stand for the place at a path. The keys of a map
// are one place, and so are the old and the new object. A check that asks for a guard in this way errs towards silence.
func (p *pass) mentionsOf(path string) []*policy.Node {
	if p.mentions == nil {
		p.mentions = map[string][]*policy.Node{}
		for _, e := range p.Flow.Expressions {
			for n := range e.Root.All() {
				for _, typ := range schemasOf(e, n) {
					if known := p.mentions[typ.Path]; len(known) == 0 || known[len(known)-1] != n {
						p.mentions[typ.Path] = append(known, n)
					}
				}
			}
		}
	}
	return p.mentions[path]
}

// isOperandOf reports whether a node is the target or an argument of one of some functions, macros or operators.
func isOperandOf(n *policy.Node, names ...string) bool {
	return n.Parent != nil && n.Parent.Kind != policy.Select && n.Parent.Kind != policy.Entry && slices.Contains(names, n.Parent.Name)
}

// definition gives the expression of the variable that a node reads, with its root. Any other node stands for itself.
func (x *expression) definition(n *policy.Node) (*flow.Expression, *policy.Node) {
	if n.IsVariable() {
		for _, e := range x.pass.Flow.Expressions {
			if e.Is(policy.Variable) && e.Name == n.Name && e.Root != nil {
				return e, e.Root
			}
		}
	}
	return x.Expression, n
}
