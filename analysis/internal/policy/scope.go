package policy

import (
	"slices"
	"strings"
)

// IsBind reports whether a node is cel.bind(name, value, result).
func (n *Node) IsBind() bool { return n.Kind == Macro && n.Name == "cel.bind" }

// IsRoot reports whether a node is a name that no macro declares. It accepts nil.
func (n *Node) IsRoot(name string) bool {
	return n != nil && n.Kind == Ident && n.Name == name && n.Declaration() == nil
}

// IsVariable reports whether a node reads one of a policy's variables: variables.name.
func (n *Node) IsVariable() bool { return n.Kind == Select && n.Target.IsRoot("variables") }

// Mention finds where an expression first reads a variable that its host provides, or gives nil.
func (n *Node) Mention(name string) *Node {
	for node := range n.All() {
		if node.IsRoot(name) {
			return node
		}
	}
	return nil
}

// LoopVariables gives the Idents that a macro declares.
func (n *Node) LoopVariables() []*Node {
	switch {
	case n.IsBind():
		return n.Args[:1]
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
		if n != n.Parent.Target && (!n.Parent.IsBind() || n != n.Parent.Args[1]) {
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
