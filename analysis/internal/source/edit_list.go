package source

import "strings"

// AppendItem adds an item to a list in a map, which need not have the list yet.
func (n *Node) AppendItem(key string, item any) []Edit {
	list := n.Get(key)
	items := list.Items()
	if _, aliased := list.Alias(); len(items) == 0 || aliased || list.Style == Flow {
		existing, _ := list.Value().([]any)
		return n.SetField(key, append(existing, item))
	}
	file := list.Doc.File
	first := file.LineAround(list.Span.Start)
	indent := strings.Repeat(" ", list.Span.Start-first.Start)
	text := strings.ReplaceAll("\n"+strings.TrimSuffix(Format([]any{item}), "\n"), "\n", file.Newline()+indent)
	end := file.LineAround(list.Span.End).End
	return []Edit{{Span: Span{Start: end, End: end}, Text: text}}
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
