package source

import "slices"

// Alike reports whether two nodes, either of which may be nil, are written alike but for their places and comments.
func Alike(a, b *Node) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Kind == b.Kind && a.Style == b.Style && a.Name == b.Name && a.Text == b.Text && a.tagText() == b.tagText() &&
		a.Templated() == b.Templated() && slices.EqualFunc(a.Children, b.Children, Alike)
}

func (n *Node) tagText() string {
	tag, _ := n.Tag()
	return n.Doc.File.Text[tag.Start:tag.End]
}
