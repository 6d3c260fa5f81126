package policy

import (
	"iter"

	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types/ref"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A NodeKind is a form of syntax.
type NodeKind int

// The forms of syntax, with the fields of Node that each uses.
const (
	Literal  NodeKind = iota // Value
	Ident                    // Name
	Select                   // Target.Name, or Target.?Name if Optional
	Index                    // Target[Args[0]], or Target[?Args[0]] if Optional
	Operator                 // Name is cel-go's, such as operators.Equals; the operands are Args
	Call                     // Target.Name(Args), or Name(Args); a Name may have dots, as sets.contains does
	Macro                    // as Call; loop variables are Idents in Args
	List                     // Args are Entries
	Map                      // Args are Entries
	Struct                   // Name{Args}; Args are Entries
	Entry                    // the value is Args[0]; the key is Target in a Map, Name in a Struct; Optional after a ?
)

// A Node is a piece of an expression as written: macros are not expanded. Spans count bytes of the expression.
// Trees are shared between documents, and never change.
type Node struct {
	Kind     NodeKind
	ID       int64 // in the compiled tree; for a macro, the root of its expansion; 0 for an Entry of a List
	Name     string
	Value    ref.Val
	Optional bool
	Target   *Node
	Args     []*Node
	Parent   *Node

	Span     source.Span
	Outer    source.Span // Span with the parentheses around it
	NameSpan source.Span // the name or the operator; Span where there is none
}

// All yields the node and all below it, parents first and from left to right. It yields nothing for nil.
func (n *Node) All() iter.Seq[*Node] {
	return func(yield func(*Node) bool) { n.visit(yield) }
}

func (n *Node) visit(yield func(*Node) bool) bool {
	if n == nil {
		return true
	}
	if !yield(n) || !n.Target.visit(yield) {
		return false
	}
	for _, arg := range n.Args {
		if !arg.visit(yield) {
			return false
		}
	}
	return true
}

// At finds the innermost node that holds an offset or ends at it, or nil.
func (n *Node) At(offset int) *Node {
	var found *Node
	for node := range n.All() {
		if node.Span.Start <= offset && offset <= node.Span.End {
			found = node
		}
	}
	return found
}

// StringValue gives the value of a string literal.
func (n *Node) StringValue() (string, bool) {
	if n == nil || n.Kind != Literal {
		return "", false
	}
	text, ok := n.Value.Value().(string)
	return text, ok
}

// IsLogical reports whether the node is an && or an ||.
func (n *Node) IsLogical() bool {
	return n.Name == operators.LogicalAnd || n.Name == operators.LogicalOr
}

// IsConstant reports whether the node reads no variable.
func (n *Node) IsConstant() bool {
	for node := range n.All() {
		if node.Kind == Ident {
			return false
		}
	}
	return true
}
