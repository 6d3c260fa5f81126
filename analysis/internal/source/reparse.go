package source

import (
	"slices"
	"strings"
)

// After lets a file that is yet to be read take over the parse of an earlier version, which may be nil. It gives the file.
// What is read is the same either way.
func (f *File) After(earlier *File) *File {
	if earlier != nil {
		f.trees.Store(earlier.trees.Load())
	}
	return f
}

// trees are the parts of a reading that a later one can take over, by their spans.
type trees struct {
	text  string
	roots map[Span]tree
}

// A tree is that of a document with no anchor, alias, tag, merge key or duplicate key, so that each node stands for its own text.
type tree struct {
	root  *Node
	nodes int
}

// A revision is the one stretch in which a reading differs from an earlier one.
type revision struct {
	trees
	// changed is in the earlier text, and growth is how much longer it has become.
	changed Span
	growth  int
}

func revise(earlier trees, text string) revision {
	prefix := commonPrefix(earlier.text, text)
	suffix := commonSuffix(earlier.text[prefix:], text[prefix:])
	return revision{earlier, Span{prefix, len(earlier.text) - suffix}, len(text) - len(earlier.text)}
}

// stride is how many bytes are compared at a time.
const stride = 256

func commonPrefix(a, b string) (length int) {
	for _, step := range []int{stride, 1} {
		for length+step <= min(len(a), len(b)) && a[length:length+step] == b[length:length+step] {
			length += step
		}
	}
	return length
}

func commonSuffix(a, b string) (length int) {
	for _, step := range []int{stride, 1} {
		for length+step <= min(len(a), len(b)) && a[len(a)-length-step:len(a)-length] == b[len(b)-length-step:len(b)-length] {
			length += step
		}
	}
	return length
}

// treeOf gives the tree of a document that the edit has only moved, or in which it has changed one scalar. Else its root is nil.
func (r revision) treeOf(doc *Document) tree {
	span := doc.Span
	switch {
	case span.End <= r.changed.Start:
		return r.roots[span].copyInto(doc, splice{})
	case span.Start >= r.changed.End+r.growth:
		return r.roots[Span{span.Start - r.growth, span.End - r.growth}].copyInto(doc, splice{growth: r.growth})
	}
	span.End -= r.growth
	if earlier := r.roots[span]; earlier.root != nil {
		if s, ok := r.spliceIn(earlier.root, span.End, doc.reading.text); ok {
			return earlier.copyInto(doc, s)
		}
	}
	return tree{}
}

// A splice puts another value in the place of a scalar, if it has one, and moves what follows.
type splice struct {
	old, value *Node
	// from is the first offset that moves.
	from, growth int
}

// spliceIn parses the lines of the field that was edited, up to the next thing in the document. In block style
// nothing else can change, provided that they still hold one field with the same key, and a scalar that ends in them.
func (r revision) spliceIn(root *Node, documentEnd int, text string) (_ splice, ok bool) {
	old := root
	for old.Kind != Scalar {
		after, _ := slices.BinarySearchFunc(old.Children, r.changed.Start, func(n *Node, at int) int { return n.Extent().Start - at })
		if old.Style == Flow || after == 0 {
			return splice{}, false
		}
		old = old.Children[after-1]
	}
	if old.Key == nil || old.Span.End == old.Span.Start || r.changed.Start <= old.Key.Span.End {
		return splice{}, false
	}
	start, end := lineStart(text, old.Key.Span.Start), skipTrivia(r.text[:documentEnd], old.Span.End)
	if end < documentEnd {
		end = len(strings.TrimRight(r.text[:end], " "))
	}
	lead := text[start:old.Key.Span.Start]
	if r.changed.End > end || strings.Trim(strings.ReplaceAll(lead, "- ", ""), " ") != "" || isSeparator(lead) {
		return splice{}, false
	}
	lines := strings.Repeat(" ", len(lead)) + text[old.Key.Span.Start:end+r.growth]
	if !areWholeLines(lines) || !areWholeLines(r.text[start:end]) {
		return splice{}, false
	}
	alone := &Document{File: NewFile("", lines), Span: Span{0, len(lines)}, reading: &reading{text: lines}}
	parsed, _, err := parseDocument(alone)
	if fields := parsed.root.Fields(); err != nil || parsed.nodes == 0 || len(fields) != 1 {
		return splice{}, false
	}
	value := parsed.root.Children[0]
	isSameKey := value.Key.Span == Span{old.Key.Span.Start - start, old.Key.Span.End - start}
	if !isSameKey || value.Kind != Scalar || value.Span.End == value.Span.Start || skipTrivia(lines, value.Span.End) < len(lines) {
		return splice{}, false
	}
	value.Span = Span{start + value.Span.Start, start + value.Span.End}
	return splice{old, value, end, r.growth}, true
}

func areWholeLines(text string) bool {
	return strings.HasSuffix(text, "\n") && !hasRareBreak(text)
}

// copyInto takes all the nodes from one allocation, since this is most of what a keystroke in a large file costs.
func (t tree) copyInto(doc *Document, s splice) tree {
	if t.root == nil {
		return t
	}
	nodes, children := make([]Node, t.nodes), make([]*Node, t.nodes/2+1)
	move := func(offset int) int {
		if offset >= s.from {
			return offset + s.growth
		}
		return offset
	}
	var copyOf func(from, parent *Node) *Node
	copyOf = func(from, parent *Node) *Node {
		n := &nodes[0]
		nodes = nodes[1:]
		n.Kind, n.Style, n.Text, n.Name, n.Index, n.Parent, n.Doc = from.Kind, from.Style, from.Text, from.Name, from.Index, parent, doc
		if n.Span = (Span{move(from.Span.Start), move(from.Span.End)}); from == s.old {
			n.Style, n.Text, n.Span = s.value.Style, s.value.Text, s.value.Span
		}
		if from.Key != nil {
			n.Key = copyOf(from.Key, parent)
		}
		if count := len(from.Children); from.Children != nil {
			if len(children) < count {
				children = make([]*Node, max(count, len(nodes)))
			}
			n.Children, children = children[:count:count], children[count:]
			for i, child := range from.Children {
				n.Children[i] = copyOf(child, n)
			}
			if s.old != nil && from.Span.End == s.old.Span.End {
				n.Span.End = s.value.Span.End
			}
		}
		return n
	}
	return tree{copyOf(t.root, nil), t.nodes}
}
