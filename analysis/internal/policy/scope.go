package policy

import (
	"slices"
	"strings"
)

// LoopVariables gives the Idents that a macro declares.
func (n *Node) LoopVariables() []*Node {
	switch {
	case n.Kind != Macro || n.Target == nil:
		return nil
	case strings.HasPrefix(n.Name, "transform") || len(n.Args) == 3 && n.Name != "map":
		return n.Args[:2]
	}
	return n.Args[:1]
}

// Scope lists the loop variables that are in scope at a node, innermost first.
func (n *Node) Scope() []*Node {
	var scope []*Node
	for ; n.Parent != nil; n = n.Parent {
		if n != n.Parent.Target {
			scope = append(scope, n.Parent.LoopVariables()...)
		}
	}
	return scope
}

// Declaration finds where the loop variable that an Ident names is declared. It gives nil for any other node.
func (n *Node) Declaration() *Node {
	if n.Kind != Ident {
		return nil
	}
	scope := n.Scope()
	if i := slices.IndexFunc(scope, func(variable *Node) bool { return variable.Name == n.Name }); i >= 0 {
		return scope[i]
	}
	return nil
}
