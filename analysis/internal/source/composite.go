package source

import "fmt"

// With gives a list or a map that has other children. It is a draft for Compose: the children keep their parents.
func (n *Node) With(children []*Node) *Node {
	draft := n.shallowCopy()
	draft.Children = children
	return draft
}

// As gives a node under another name, as a draft for Compose. Its key keeps its place.
func (n *Node) As(name string) *Node {
	draft := n.shallowCopy()
	draft.Name = name
	return draft
}

// WrittenBy is With and As for a map whose fields are set by an author.
func (n *Node) WrittenBy(author Author, name string, fields []*Node) *Node {
	draft := n.With(fields)
	draft.Name, draft.marks = name, &marks{author: author}
	return draft
}

func (n *Node) shallowCopy() *Node {
	return &Node{
		Kind: n.Kind, Style: n.Style, Span: n.Span, Text: n.Text, Key: n.Key, Name: n.Name,
		Children: n.Children, Doc: n.Doc, marks: n.marks,
	}
}

// Compose makes one document of nodes from several files. Each keeps its place in its own file, so what is said of it
// points there. A node's Doc differs from the result only in its File.
func Compose(root *Node) *Document {
	base := root.Doc
	views := map[*File]*Document{}
	var whole *Document
	viewOf := func(doc *Document) *Document {
		if views[doc.File] == nil {
			views[doc.File] = &Document{
				File: doc.File, Span: doc.Span, APIVersion: base.APIVersion, Kind: base.Kind, Name: base.Name, Namespace: base.Namespace,
				Partial: base.Partial, reading: doc.reading, whole: whole,
			}
		}
		return views[doc.File]
	}
	whole = viewOf(base)
	var place func(n, parent *Node, index int) *Node
	place = func(n, parent *Node, index int) *Node {
		placed := n.shallowCopy()
		if placed.Parent, placed.Index, placed.Doc = parent, index, whole; n.Doc != base {
			placed.Doc = viewOf(n.Doc)
		}
		if len(n.Children) > 0 {
			placed.Children = make([]*Node, len(n.Children))
			for i, child := range n.Children {
				placed.Children[i] = place(child, placed, i)
			}
		}
		return placed
	}
	root = place(root, nil, 0)
	for _, view := range views {
		view.Root = root
	}
	return whole
}

// A Change is some edits to one file.
type Change struct {
	File  *File
	Edits []Edit
}

// An Author edits the text that a map of a composed document was made of. A Change has no edits if that text cannot say it.
type Author interface {
	Set(key string, value any) Change
	Append(key string, item any) Change
	// Spell gives a field as it would be written, or "".
	Spell(key string, value any) string
}

// Author gives the means to edit a map, in whichever file and language it is written.
func (n *Node) Author() Author {
	if n.marks != nil && n.marks.author != nil {
		return n.marks.author
	}
	return yamlAuthor{n}
}

type yamlAuthor struct{ *Node }

func (a yamlAuthor) Set(key string, value any) Change {
	return Change{a.Doc.File, a.SetField(key, value)}
}

func (a yamlAuthor) Append(key string, item any) Change {
	return Change{a.Doc.File, a.AppendItem(key, item)}
}

func (yamlAuthor) Spell(key string, value any) string { return fmt.Sprintf("%s: %v", key, value) }
