package source

import (
	"slices"
	"sync"
)

// Foreign is what another language's reader makes of a file that is not YAML.
type Foreign interface {
	// Documents are in order, and do not overlap.
	Documents() []*Document
	Ignores() []Ignore
}

// NewForeignFile wraps text that read understands, and calls it on first use.
func NewForeignFile(path, text string, read func(*File) Foreign) *File {
	f := NewFile(path, text)
	f.reader, f.foreign = read, sync.OnceValue(func() Foreign { return read(f) })
	f.readings = sync.OnceValue(func() []*reading { return []*reading{{text: text, docs: f.foreign().Documents()}} })
	return f
}

// IsForeign reports whether a file is in another language than YAML. It does not parse.
func IsForeign(f *File) bool { return f != nil && f.reader != nil }

// ForeignOf gives what its reader made of a file, or nil for YAML.
func ForeignOf(f *File) Foreign {
	if !IsForeign(f) {
		return nil
	}
	return f.foreign()
}

// WithText gives another version of a file, in the same language.
func WithText(f *File, text string) *File {
	if IsForeign(f) {
		return NewForeignFile(f.Path, text, f.reader)
	}
	return NewFile(f.Path, text).After(f)
}

// NewDocument starts a document of a foreign file, with nothing in it but its name.
func NewDocument(f *File, kind string, name, whole Span) *Document {
	d := &Document{File: f, Span: whole, Kind: kind, Name: f.Text[name.Start:name.End], reading: &reading{text: f.Text}}
	d.Root = d.NewNode(Mapping, whole)
	d.Root.Add("metadata", name, d.NewNode(Mapping, name)).Add("name", name, d.NewText(d.Name, name))
	return d
}

// NewNode makes an empty list or map.
func (d *Document) NewNode(kind Kind, span Span) *Node { return &Node{Kind: kind, Span: span, Doc: d} }

// NewPlain makes a number or a boolean of its spelling in YAML.
func (d *Document) NewPlain(text string, span Span) *Node {
	n := d.NewText(text, span)
	n.Style = Plain
	return n
}

// NewText makes a string that stands for a span as a whole, and cannot be edited.
func (d *Document) NewText(text string, span Span) *Node {
	return d.NewString(span, []Piece{{text, span}}, Quoting{})
}

// A Piece is some of a string, and where it is written. If the two are equally long they match byte for byte.
type Piece struct {
	Text string
	Span Span
}

// Quoting is how text gets into a foreign string.
type Quoting struct {
	// Escape reports false for text that cannot stand in the string as it is quoted.
	Escape func(text string) (string, bool)
	// Quote spells a whole new string. It is nil for one that is derived from other text, of which only some pieces are written.
	Quote func(text string) string
}

// foreignString is how a scalar of the style Other is written.
type foreignString struct {
	Quoting
	segments []segment
	content  Span
}

// NewString makes a string of at least one piece. The span has its quotes.
func (d *Document) NewString(span Span, pieces []Piece, quoting Quoting) *Node {
	written := &foreignString{Quoting: quoting, content: Span{pieces[0].Span.Start, pieces[len(pieces)-1].Span.End}}
	var text []byte
	for _, piece := range pieces {
		if piece.Text != "" {
			written.segments = append(written.segments, segment{Span{len(text), len(text) + len(piece.Text)}, piece.Span})
			text = append(text, piece.Text...)
		}
	}
	return &Node{Kind: Scalar, Style: Other, Span: span, Text: string(text), Doc: d, marks: &marks{foreign: written}}
}

// Add puts a field in a map, with its key at a span, or an item in a list. It gives the child.
func (n *Node) Add(name string, key Span, child *Node) *Node {
	if n.Kind == Mapping {
		child.Name, child.Key = name, n.Doc.NewText(name, key)
	}
	child.Parent, child.Index, n.Children = n, len(n.Children), append(n.Children, child)
	return child
}

func (n *Node) foreignString() *foreignString {
	if n.marks == nil {
		return nil
	}
	return n.marks.foreign
}

// IsWritten reports whether a span of a scalar's Text stands in the file, and is not merely derived from what does.
func (n *Node) IsWritten(span Span) bool {
	written := n.foreignString()
	return written == nil || written.Quote != nil || slices.ContainsFunc(written.segments, func(s segment) bool {
		return s.text.Covers(span) && n.Text[s.text.Start:s.text.End] == n.Doc.File.Text[s.file.Start:s.file.End]
	})
}

func (s *foreignString) escape(text string) (string, bool) {
	if s.Escape == nil {
		return text, false
	}
	return s.Escape(text)
}

// replaceForeign quotes the string anew where a change does not fit in it.
func (n *Node) replaceForeign(changes []Edit) []Edit {
	written, edits := n.foreignString(), make([]Edit, len(changes))
	for i, change := range changes {
		text, fits := written.escape(change.Text)
		if fits && n.IsWritten(change.Span) {
			edits[i] = Edit{n.SpanOf(change.Span.Start, change.Span.End), text}
		} else if written.Quote != nil {
			return []Edit{{n.Span, written.Quote(Apply(n.Text, changes))}}
		} else {
			return nil
		}
	}
	return edits
}
