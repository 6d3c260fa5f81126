package source

import "strings"

// AppendItem adds an item to a list in a map, which need not have the list yet.
func (n *Node) AppendItem(key string, item any) []Edit {
	list := n.Get(key)
	if edits := list.AppendLines(Format([]any{item})); edits != nil {
		return edits
	}
	existing, _ := list.Value().([]any)
	return n.SetField(key, append(existing, item))
}

// AppendLines adds items, given as the lines of a block list, after the last one and the comments within that.
// It gives nil unless the list is a block that is written here.
func (n *Node) AppendLines(lines string) []Edit {
	if _, aliased := n.Alias(); len(n.Items()) == 0 || aliased || n.Style == Flow {
		return nil
	}
	file := n.Doc.File
	indent := strings.Repeat(" ", n.Span.Start-file.LineAround(n.Span.Start).Start)
	end := file.LineAround(n.Span.End).End
	for number := file.Position(end).Line + 1; number <= file.LineCount(); number++ {
		line := file.Line(number)
		if text := file.Text[line.Start:line.End]; !strings.HasPrefix(text, indent+" ") ||
			!strings.HasPrefix(strings.TrimSpace(text), "#") {
			break
		}
		end = line.End
	}
	var text strings.Builder
	for line := range strings.SplitSeq(strings.TrimSuffix(lines, "\n"), "\n") {
		if text.WriteString(file.Newline()); line != "" {
			text.WriteString(indent + line)
		}
	}
	return []Edit{Insertion(end, text.String())}
}

// AppendInFlow adds items to a list between brackets, after its last one. It gives nil for any other node.
func (n *Node) AppendInFlow(items []any) []Edit {
	if _, aliased := n.Alias(); len(n.Items()) == 0 || aliased || n.Style != Flow {
		return nil
	}
	var text strings.Builder
	for _, item := range items {
		text.WriteString(", " + n.spellInFlow(item))
	}
	return []Edit{Insertion(n.lastWritten().Extent().End, text.String())}
}

// RemoveItem deletes the lines of an item of a block list, and the list's key with its last n.
func (n *Node) RemoveItem() []Edit {
	list, span := n.Parent, n.Span
	_, aliased := n.Alias()
	_, anchored := n.Anchor()
	if _, listAliased := list.Alias(); n.InFlow() || aliased || anchored || listAliased {
		return nil
	}
	if len(list.Items()) == 1 {
		span = list.Extent()
	}
	file := n.Doc.File
	end := min(file.LineAround(span.End).End+len(file.Newline()), len(file.Text))
	return []Edit{{Span: Span{Start: file.LineAround(span.Start).Start, End: end}}}
}

// AppendDocument writes a value, as SetField takes it, as a document of its own after this one.
func (d *Document) AppendDocument(value any) []Edit {
	end := d.File.LineAround(d.Root.Span.End).End
	text := strings.ReplaceAll("\n---\n"+strings.TrimSuffix(Format(value), "\n"), "\n", d.File.Newline())
	return []Edit{{Span{end, end}, text}}
}
