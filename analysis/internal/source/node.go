package source

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/preadmit/preadmit/analysis/internal/fieldpath"
)

// Kind tells the three sorts of YAML value apart.
type Kind uint8

// The kinds of node.
const (
	Scalar Kind = iota + 1
	Mapping
	Sequence
)

// Style is how a value is written.
type Style uint8

// The styles. A block list or map is Plain.
const (
	Plain Style = iota
	SingleQuoted
	DoubleQuoted
	Literal
	Folded
	Flow
	// Other is that of a string in a foreign file.
	Other
)

// Node is a YAML value. An alias is a copy of what it names, with the spans of
// the original, and merge keys are applied. All methods accept a nil node.
type Node struct {
	Kind  Kind
	Style Style
	// Span has a scalar's quotes or block header, and not its tag or anchor.
	Span Span
	// Text is a scalar's content.
	Text string
	// Key and Name are set for the value of a map's field. Name is what kubectl sends.
	Key  *Node
	Name string
	// Index is the place among Parent's children.
	Index    int
	Parent   *Node
	Children []*Node
	Doc      *Document

	marks    *marks
	segments atomic.Pointer[[]segment]
}

// marks holds what few nodes have.
type marks struct {
	tag, anchor, alias Span
	foreign            *foreignString
	author             Author
}

// Tag gives the span of the node's tag, such as a lone "!", if it has one.
func (n *Node) Tag() (Span, bool) { return n.mark(func(m *marks) Span { return m.tag }) }

// Anchor gives the span of the node's "&name", if it has one.
func (n *Node) Anchor() (Span, bool) { return n.mark(func(m *marks) Span { return m.anchor }) }

// Alias gives the span of the "*name" that put the node here, if one did.
func (n *Node) Alias() (Span, bool) { return n.mark(func(m *marks) Span { return m.alias }) }

func (n *Node) mark(pick func(*marks) Span) (Span, bool) {
	if n == nil || n.marks == nil {
		return Span{}, false
	}
	span := pick(n.marks)
	return span, span.End > span.Start
}

// written is where the node stands in its parent's text.
func (n *Node) written() Span {
	if alias, ok := n.Alias(); ok {
		return alias
	}
	return n.Span
}

// Get gives the value of a map's field, or nil.
func (n *Node) Get(key string) *Node {
	for _, field := range n.Fields() {
		if field.Name == key {
			return field
		}
	}
	return nil
}

// AtAnyCase follows field names without regard to case, as Go's JSON decoder does.
func (n *Node) AtAnyCase(names ...string) *Node {
	for _, name := range names {
		fields := n.Fields()
		i := slices.IndexFunc(fields, func(field *Node) bool { return strings.EqualFold(field.Name, name) })
		if i < 0 {
			return nil
		}
		n = fields[i]
	}
	return n
}

// At follows field names and list indexes, and gives nil where one is missing.
func (n *Node) At(path ...any) *Node {
	for _, step := range path {
		n = n.child(step)
	}
	return n
}

// Nearest follows a path as far as it exists.
func (n *Node) Nearest(path ...any) *Node {
	for _, step := range path {
		next := n.child(step)
		if next == nil {
			break
		}
		n = next
	}
	return n
}

func (n *Node) child(step any) *Node {
	switch step := step.(type) {
	case string:
		return n.Get(step)
	case int:
		if items := n.Items(); step >= 0 && step < len(items) {
			return items[step]
		}
	}
	return nil
}

// Items gives a list's items, and nothing for any other node.
func (n *Node) Items() []*Node { return n.childrenOf(Sequence) }

// Fields gives a map's values, each with its Key and Name, and nothing for any other node.
func (n *Node) Fields() []*Node { return n.childrenOf(Mapping) }

func (n *Node) childrenOf(kind Kind) []*Node {
	if n == nil || n.Kind != kind {
		return nil
	}
	return n.Children
}

// Str gives a scalar's text, and "" for null and for any other node.
func (n *Node) Str() string {
	if n.IsNull() {
		return ""
	}
	return n.Text
}

// IsNull reports whether the node is missing or null.
func (n *Node) IsNull() bool {
	return n == nil || n.Kind == Scalar && len(n.Text) <= len("null") && n.Value() == nil
}

// Strings gives the text of each item of a list.
func (n *Node) Strings() []string {
	var texts []string
	for _, item := range n.Items() {
		texts = append(texts, item.Str())
	}
	return texts
}

// Steps is the path from the document's root, as At takes it.
func (n *Node) Steps() fieldpath.Path {
	depth := 0
	for above := n; above != nil && above.Parent != nil; above = above.Parent {
		depth++
	}
	steps := slices.Grow(fieldpath.Path(nil), depth)
	for ; len(steps) < depth; n = n.Parent {
		if n.Parent.Kind == Mapping {
			steps = append(steps, n.Name)
		} else {
			steps = append(steps, n.Index)
		}
	}
	slices.Reverse(steps)
	return steps
}

// Path spells Steps as in spec.validations[0].expression.
func (n *Node) Path() string { return n.Steps().AsServer() }

// Location is the node's Span in its file.
func (n *Node) Location() Location {
	if n == nil {
		return Location{}
	}
	return Location{n.Doc.File, n.Span}
}

// Line is the number of the line on which the node starts.
func (n *Node) Line() int { return n.Doc.File.Position(n.Span.Start).Line }

// Known gives a scalar's text, unless it is empty or a template decides it.
func (n *Node) Known() (string, bool) { return n.Str(), n.Str() != "" && !n.Templated() }

// Head is a short place to point at for the node: a scalar on one line itself,
// else its key, else its first line.
func (n *Node) Head() Location {
	if n == nil {
		return Location{}
	}
	span := n.written()
	end := lineEnd(n.Doc.File.Text, span.Start)
	if n.Key != nil && (n.Kind != Scalar || span.End > end || span.End == span.Start) {
		return n.Key.Location()
	}
	return Location{n.Doc.File, Span{span.Start, min(span.End, end)}}
}

// Extent runs from the node's key, if it has one, to the end of its value.
func (n *Node) Extent() Span {
	span := n.written()
	if n.Key != nil && n.Key.Span.Start < span.Start {
		span.Start = n.Key.Span.Start
	}
	return span
}

// Innermost finds the deepest node whose Extent touches offset, or nil.
func (n *Node) Innermost(offset int) *Node {
	if n == nil || !n.Extent().Contains(offset) {
		return nil
	}
	for _, child := range n.Children {
		if found := child.Innermost(offset); found != nil {
			return found
		}
	}
	return n
}

// Walk visits the node and all below it, but not below one for which visit gives false.
func (n *Node) Walk(visit func(*Node) bool) {
	if n == nil || !visit(n) {
		return
	}
	for _, child := range n.Children {
		child.Walk(visit)
	}
}

// InFlow reports whether the node stands between brackets or braces.
func (n *Node) InFlow() bool { return n != nil && n.Parent != nil && n.Parent.Style == Flow }

func (n *Node) cloneInto(doc *Document, parent *Node) *Node {
	clone := &Node{
		Kind: n.Kind, Style: n.Style, Span: n.Span, Text: n.Text, Name: n.Name, Index: n.Index,
		Parent: parent, Doc: doc, marks: n.marks,
	}
	if n.Key != nil {
		clone.Key = n.Key.cloneInto(doc, parent)
	}
	if len(n.Children) > 0 {
		clone.Children = make([]*Node, len(n.Children))
		for i, child := range n.Children {
			clone.Children[i] = child.cloneInto(doc, clone)
		}
	}
	return clone
}
