package dra

import (
	"slices"

	"github.com/google/cel-go/common/operators"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// driversAt lists the drivers of which a device must have one for a node to matter. It gives nil if any will do.
func driversAt(r *policy.Review, e policy.Expression, n *policy.Node) []string {
	for ; n.Parent != nil; n = n.Parent {
		var drivers []string
		switch parent := n.Parent; {
		case parent.IsLogical():
			drivers = driversIf(parent.Args[1-slices.Index(parent.Args, n)], parent.Name == operators.LogicalAnd)
		case parent.Name == operators.Conditional && n != parent.Args[0]:
			drivers = driversIf(parent.Args[0], n == parent.Args[1])
		}
		if drivers != nil {
			return drivers
		}
	}
	selectors := policy.Descend(e.Owner, selectorsPath)
	if class := classOf(e.Site, r.World); class != nil {
		selectors = append(selectors, policy.Descend(class.Root, "spec."+selectorsPath)...)
	}
	for _, node := range selectors {
		if site := e.WithText(node.Str()); node != e.Node {
			site.Role = selector
			if drivers := driversIf(policy.Compile([]*policy.Site{site}, r.Version)[0].Root, true); drivers != nil {
				return drivers
			}
		}
	}
	return nil
}

// driversIf lists the drivers for which a condition can have some outcome. It gives nil if that does not depend on a list of them.
func driversIf(n *policy.Node, outcome bool) []string {
	switch {
	case n == nil:
	case n.Name == operators.LogicalNot:
		return driversIf(n.Args[0], !outcome)
	case n.IsLogical():
		left, right := driversIf(n.Args[0], outcome), driversIf(n.Args[1], outcome)
		if needsBoth := outcome == (n.Name == operators.LogicalAnd); needsBoth || left != nil && right != nil {
			return append(left, right...)
		}
	case n.Name == operators.Equals && outcome, n.Name == operators.NotEquals && !outcome:
		if i := slices.IndexFunc(n.Args, func(arg *policy.Node) bool { return isField(arg, "driver") }); i >= 0 {
			return literals(n.Args[1-i])
		}
	case n.Name == operators.In && outcome && isField(n.Args[0], "driver") && n.Args[1].Kind == policy.List:
		var items []*policy.Node
		for _, entry := range n.Args[1].Args {
			items = append(items, entry.Args[0])
		}
		return literals(items...)
	}
	return nil
}

// literals gives the texts of some nodes, or nil unless all are known.
func literals(nodes ...*policy.Node) (texts []string) {
	for _, n := range nodes {
		text, ok := n.StringValue()
		if !ok || source.IsPlaceholder(text) {
			return nil
		}
		texts = append(texts, text)
	}
	return texts
}

func isField(n *policy.Node, name string) bool {
	return n.Kind == policy.Select && n.Name == name && n.Target.IsRoot("device")
}
