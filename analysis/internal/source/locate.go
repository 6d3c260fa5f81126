package source

import "sort"

// Enclosing finds the document at a span, and the deepest node whose Extent covers it. Either may be nil. It takes
// logarithmic time, so that it can be asked about each of a large file's findings.
func Enclosing(at Location) (*Document, *Node) {
	docs := at.File.Documents()
	after := sort.Search(len(docs), func(i int) bool { return docs[i].Span.Start > at.Span.Start })
	if after == 0 || !docs[after-1].Span.Contains(at.Span.Start) {
		return nil, nil
	}
	doc := docs[after-1]
	node := doc.Root.covering(at.Span)
	if doc.Templated() && (node == nil || node.Kind != Scalar) {
		for _, other := range at.File.Alternatives() {
			if found := other.Root.covering(at.Span); found != nil && found.Kind == Scalar {
				return other, found
			}
		}
	}
	return doc, node
}

func (n *Node) covering(span Span) *Node {
	if n == nil || !n.Extent().Covers(span) {
		return nil
	}
	for _, child := range n.childrenNear(span) {
		if found := child.covering(span); found != nil {
			return found
		}
	}
	return n
}

// childrenNear lists the children that may touch a span.
func (n *Node) childrenNear(span Span) []*Node {
	const few = 64
	inOrder := len(n.Children) > few
	first := sort.Search(len(n.Children), func(i int) bool {
		extent := n.Children[i].Extent()
		inOrder = inOrder && extent.End >= n.Span.Start // a merged field is written elsewhere
		return extent.End >= span.Start
	})
	if !inOrder {
		return n.Children
	}
	last := first
	for last < len(n.Children) && n.Children[last].Extent().Start <= span.End {
		last++
	}
	return n.Children[first:last]
}
