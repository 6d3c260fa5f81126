package source

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Edit replaces a span of a file's text.
type Edit struct {
	Span Span
	Text string
}

// Apply gives the text after the edits, which must not overlap. Insertions at
// one place keep their order.
func Apply(text string, edits []Edit) string {
	var out strings.Builder
	done := 0
	for _, edit := range slices.SortedStableFunc(slices.Values(edits), func(a, b Edit) int {
		return cmp.Or(a.Span.Start-b.Span.Start, a.Span.End-b.Span.End)
	}) {
		out.WriteString(text[done:edit.Span.Start])
		out.WriteString(edit.Text)
		done = edit.Span.End
	}
	out.WriteString(text[done:])
	return out.String()
}

// Replace changes the bytes from start to end of a scalar's Text, in the
// scalar's own style. A plain scalar gets quotes only if it then needs them.
func (n *Node) Replace(start, end int, text string) []Edit {
	return n.ReplaceAll([]Edit{{Span{start, end}, text}})
}

// SetText replaces all of a scalar's Text.
func (n *Node) SetText(text string) []Edit { return n.Replace(0, len(n.Text), text) }

// SetBlockStyle changes the `|` or `>` that heads a block scalar.
func (n *Node) SetBlockStyle(indicator string) []Edit {
	return []Edit{{Span{n.Span.Start, n.Span.Start + 1}, indicator}}
}

// Rewrite puts YAML in the place of a scalar and its tag, which would else decide its type.
// A quoted one gets no second pair of quotes.
func (n *Node) Rewrite(text string) []Edit {
	tag, tagged := n.Tag()
	if !tagged {
		return []Edit{{Span: n.Span, Text: text}}
	}
	if written := n.Location().Text(); n.Style != Plain && text == Quote(written) {
		text = written
	}
	rest := n.Doc.File.Text[tag.End:n.Span.Start]
	tag.End += len(rest) - len(strings.TrimLeft(rest, " "))
	return []Edit{{Span: tag}, {Span: n.Span, Text: text}}
}

// ReplaceAll is Replace for several changes to one scalar. Their spans count bytes of its Text.
func (n *Node) ReplaceAll(changes []Edit) []Edit {
	if n == nil || n.Kind != Scalar {
		return nil
	} else if n.foreignString() != nil {
		return n.replaceForeign(changes)
	}
	edits := make([]Edit, len(changes))
	for i, change := range changes {
		edits[i] = Edit{n.SpanOf(change.Span.Start, change.Span.End), n.Escape(change.Text)}
	}
	if n.Style != Plain {
		return edits
	}
	local := make([]Edit, len(edits))
	for i, edit := range edits {
		local[i] = Edit{Span{edit.Span.Start - n.Span.Start, edit.Span.End - n.Span.Start}, edit.Text}
	}
	masked := Apply(n.Doc.reading.text[n.Span.Start:n.Span.End], local)
	if want := Apply(n.Text, changes); strings.Contains(want, "\n") && !n.Templated() && !readsAs(masked, want, n.InFlow()) {
		return []Edit{{n.Span, strconv.Quote(want)}}
	} else if readsAs(masked, want, n.InFlow()) {
		return edits
	}
	return []Edit{{n.Span, Quote(Apply(n.Location().Text(), local))}}
}

// Escape spells text for insertion into the scalar. For a plain scalar it changes nothing.
func (n *Node) Escape(text string) string {
	file := n.Doc.File
	switch n.Style {
	case Other:
		text, _ = n.foreignString().escape(text)
	case DoubleQuoted:
		quoted := strconv.Quote(text)
		return quoted[1 : len(quoted)-1]
	case SingleQuoted:
		text = strings.ReplaceAll(text, "'", "''")
		return strings.ReplaceAll(text, "\n", file.Newline()+file.Newline()+file.indentAt(n.Span.Start)+"    ")
	case Literal, Folded:
		return strings.ReplaceAll(text, "\n", file.Newline()+file.indentAt(skipSpace(file.Text, n.content().Start)))
	}
	return text
}

// Takes reports whether text can go into the scalar, as Escape spells it, with no change to its quotes.
func (n *Node) Takes(text string) bool {
	if written := n.foreignString(); written != nil {
		_, fits := written.escape(text)
		return fits
	}
	return n.Style != Plain ||
		!strings.Contains(text, ": ") && !strings.Contains(text, " #") && (!n.InFlow() || !strings.ContainsAny(text, ",[]{}"))
}

// Quote puts unquoted YAML text between the quotes that need the fewest escapes.
// Line breaks stay, and fold as they would without quotes.
func Quote(text string) string {
	if !strings.ContainsAny(text, `"\`) {
		return `"` + text + `"`
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}

// readsAs reports whether written, with no quotes, is the string want.
func readsAs(written, want string, inFlow bool) bool {
	sample := "k: " + written
	if inFlow {
		sample = "{" + strings.ReplaceAll(sample, "\n", "\n ") + "}"
	}
	docs := NewFile("", sample).parse(&reading{text: sample})
	if len(docs) != 1 || len(docs[0].Root.Fields()) != 1 {
		return false
	}
	read := docs[0].Root.Get("k")
	return read != nil && read.Kind == Scalar && read.Style == Plain && read.marks == nil && read.Value() == want
}

// Newline is the line break that the file uses.
func (f *File) Newline() string {
	if strings.HasPrefix(f.Text[lineEnd(f.Text, 0):], "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (f *File) indentAt(offset int) string {
	line := f.Text[lineStart(f.Text, offset):]
	return line[:len(line)-len(strings.TrimLeft(line, " "))]
}

// Insertion is the edit that puts text at an offset.
func Insertion(offset int, text string) Edit { return Edit{Span{offset, offset}, text} }
