package source

import (
	"encoding/json"
	"strings"
)

// SetField gives a map's field a value, adding the field if need be. The value
// is made of JSON's types, []string and Ordered. All else in the file stays,
// and so does a comment at the end of the field's line.
func (n *Node) SetField(key string, value any) []Edit {
	if n == nil || n.Kind != Mapping {
		return nil
	}
	file, old := n.Doc.File, n.Get(key)
	if old != nil && !n.Span.Covers(old.Key.Span) {
		old = nil // merged in from elsewhere: override it here
	}
	if n.Style == Flow {
		return []Edit{n.setFlowField(old, key, value)}
	}
	indent := strings.Repeat(" ", file.Position(n.Span.Start).Column-1)
	lines := func(text string) string { return strings.ReplaceAll(text, "\n", file.Newline()+indent) }
	if old == nil && n.endsInOpenScalar() {
		start := n.lastWritten().Key.Span.Start
		return []Edit{{Span{start, start}, lines(formatString(key, false) + ":" + formatValue(value) + "\n")}}
	}
	if old == nil {
		end := lineEnd(file.Text, n.Span.End)
		return []Edit{{Span{end, end}, lines("\n" + formatString(key, false) + ":" + formatValue(value))}}
	}
	written := Span{old.Key.Span.End, old.Extent().End}
	text := formatValue(value)
	if written.End <= lineEnd(file.Text, written.Start) && strings.HasPrefix(text, "\n") {
		end := lineEnd(file.Text, written.End)
		return []Edit{{written, ":"}, {Span{end, end}, lines(text)}}
	}
	return []Edit{{written, ":" + lines(text)}}
}

// lastWritten is the child that stands last in the text, which a merged field or a repeated key need not be.
func (n *Node) lastWritten() (last *Node) {
	for _, child := range n.Children {
		if start := child.Extent().Start; n.Span.Contains(start) && (last == nil || start > last.Extent().Start) {
			last = child
		}
	}
	return last
}

// endsInOpenScalar reports whether a line added after a block would change the value of the block scalar at its end:
// one that keeps its trailing blank lines, or that ends the file with no line break.
func (n *Node) endsInOpenScalar() bool {
	last := n
	for last != nil && last.Kind != Scalar {
		last = last.lastWritten()
	}
	if _, aliased := last.Alias(); last == nil || aliased || last.Style != Literal && last.Style != Folded {
		return false
	}
	text := n.Doc.File.Text
	header := strings.Fields(text[last.Span.Start:lineEnd(text, last.Span.Start)])[0]
	return strings.Contains(header, "+") || !strings.Contains(header, "-") && lineEnd(text, last.Span.End) == len(text)
}

// spellInFlow keeps a document that is JSON so.
func (n *Node) spellInFlow(value any) string {
	if json.Valid([]byte(n.Doc.File.Text[n.Doc.Span.Start:n.Doc.Span.End])) {
		return formatJSON(value)
	}
	return formatFlow(value, true)
}

func (n *Node) setFlowField(old *Node, key string, value any) Edit {
	name, text := n.spellInFlow(key), n.spellInFlow(value)
	if old != nil {
		return Edit{Span{old.Key.Span.End, old.Extent().End}, ": " + text}
	}
	end, separator := n.Span.Start+1, ""
	if len(n.Children) > 0 {
		end, separator = len(strings.TrimRight(n.Doc.File.Text[:n.Span.End-1], ", \t\r\n")), ", "
		if last := n.Children[len(n.Children)-1].Extent(); n.Span.Covers(last) &&
			strings.Contains(n.Doc.File.Text[last.End:n.Span.End], "#") {
			end = last.End
		}
	}
	return Edit{Span{end, end}, separator + name + ": " + text}
}
