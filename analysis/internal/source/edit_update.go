package source

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// UpdateField is SetField for a value made of JSON's types. It touches as little text as it can, and a comment stays
// with its field or item, or goes with it. It is an error if it would also change what an alias elsewhere stands for.
func (n *Node) UpdateField(key string, value any) ([]Edit, error) {
	var r updater
	edits := r.field(n, key, value)
	if r.anchored != nil {
		anchor, _ := r.anchored.Anchor()
		return nil, fmt.Errorf("shared through the anchor %s on line %d: change it by hand",
			n.Doc.File.Text[anchor.Start:anchor.End], r.anchored.Line())
	}
	old := n.Get(key)
	if !isOwn(old) {
		return edits, nil
	}
	orphaned := orphanedComments(old, value)
	rescued := rescueComments(old, edits, slices.Concat(r.rewritten, orphaned))
	return slices.Concat(rescued, edits, removeComments(n.Doc.File, orphaned, edits)), nil
}

type updater struct {
	anchored  *Node  // a node that is changed, and that aliases may copy
	rewritten []Span // the comments that edits write again
}

func (r *updater) field(parent *Node, key string, value any) []Edit {
	old := parent.Get(key)
	if old != nil && objectdiff.Equal(old.Value(), value) {
		return nil
	}
	if isOwn(old) {
		if edits, ok := r.inPlace(old, value); ok {
			return edits
		}
	}
	r.touch(parent, old)
	edits := parent.SetField(key, InOrder(value, old))
	if !isOwn(old) || parent.Style == Flow {
		return edits
	}
	// The comment beside a key stays there, although the lines below it are replaced.
	file, edit := parent.Doc.File, &edits[0]
	line := Span{edit.Span.Start, min(edit.Span.End, file.LineAround(edit.Span.Start).End)}
	if beside := old.commentsIn(line); beside != nil && old.Style != Flow {
		end := lineEnd(edit.Text, 0)
		edit.Text = edit.Text[:end] + " " + file.Text[beside[0].Start:beside[0].End] + edit.Text[end:]
		r.rewritten = append(r.rewritten, beside[0])
	}
	return edits
}

// inPlace edits the parts of a map or a list. It reports false if the value must be written anew.
func (r *updater) inPlace(old *Node, value any) (edits []Edit, ok bool) {
	if objectdiff.Equal(old.Value(), value) {
		return nil, true
	}
	if _, aliased := old.Alias(); aliased || len(old.Children) == 0 {
		return nil, false
	}
	switch value := value.(type) {
	case map[string]any:
		if old.Kind == Mapping && len(value) > 0 {
			return r.fields(old, value)
		}
	case []any:
		if old.Kind == Sequence && len(value) > 0 {
			return r.items(old, value)
		}
	}
	return nil, false
}

func (r *updater) fields(old *Node, value map[string]any) (edits []Edit, ok bool) {
	added := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool { return old.Get(key) != nil })
	stays := func(field *Node) bool { _, ok := value[field.Name]; return ok }
	for i, field := range old.Fields() {
		if stays(field) {
			edits = append(edits, r.field(old, field.Name, value[field.Name])...)
			continue
		}
		// Between braces, new fields are written after the last.
		if !isOwn(field) || old.Style == Flow && len(added) > 0 && i == len(old.Children)-1 {
			return nil, false
		}
		removal, ok := r.remove(field, i+1 < len(old.Children) && stays(old.Children[i+1]))
		if !ok {
			return nil, false
		}
		edits = append(edits, removal)
	}
	for _, key := range added {
		edits = append(edits, r.field(old, key, value[key])...)
	}
	return edits, true
}

// remove deletes the lines of a field or an item. It reports false if the entry has none of its own.
func (r *updater) remove(entry *Node, nextStays bool) (Edit, bool) {
	file, parent := entry.Doc.File, entry.Parent
	lines, prefix, alone := entry.entryLines()
	// Between brackets the lines are worth keeping only for comments. Without any it may be JSON, which allows no last comma.
	if !alone || parent.Style == Flow && (parent.commentsIn(parent.Span) == nil || strings.Contains(prefix, "-")) ||
		entry.Key == nil && parent.Style != Flow && !strings.Contains(prefix, "-") {
		return Edit{}, false
	}
	r.touch(parent, entry)
	if entry.Key == nil || !strings.Contains(prefix, "-") {
		return Edit{Span: Span{file.endOfLineBefore(lines.Start), lines.End}}, true
	}
	// The first field of an item leaves the dash to the next.
	if next := skipSpace(file.Text, lines.End); nextStays && parent.Children[entry.Index+1].Key.Span.Start == next {
		return Edit{Span: Span{entry.Key.Span.Start, next}}, true
	}
	return Edit{Span: Span{lines.Start + len(strings.TrimRight(prefix, " ")), lines.End}}, true
}

func (r *updater) items(old *Node, value []any) (edits []Edit, ok bool) {
	var previous *Node
	for i, j := range objectdiff.Align(old.Value().([]any), value) {
		var more []Edit
		switch item := old.At(i); {
		case i < 0:
			more, ok = r.insert(old, previous, value[j])
		case j < 0:
			more = make([]Edit, 1)
			more[0], ok = r.remove(item, false)
		default:
			more, ok = r.item(item, value[j])
		}
		if !ok {
			return nil, false
		}
		edits, previous = append(edits, more...), cmp.Or(old.At(i), previous)
	}
	return edits, true
}

func (r *updater) item(old *Node, value any) ([]Edit, bool) {
	if edits, ok := r.inPlace(old, value); ok {
		return edits, true
	}
	_, tagged := old.Tag()
	if span := old.written(); !tagged && span.Start < span.End && span.End <= lineEnd(old.Doc.File.Text, span.Start) {
		r.touch(old.Parent, old)
		return []Edit{{span, old.spellInFlow(InOrder(value, old))}}, true
	}
	return nil, false
}

// insert adds an item to a block list, after another or, for nil, at the start.
func (r *updater) insert(list, after *Node, value any) ([]Edit, bool) {
	file := list.Doc.File
	lines, prefix, alone := cmp.Or(after, list.At(0)).entryLines()
	if !alone || list.Style == Flow || !strings.Contains(prefix, "-") || after != nil && after.endsInOpenScalar() {
		return nil, false
	}
	at := lines.End
	if after == nil {
		at = file.endOfLineBefore(file.withCommentsAbove(lines).Start)
	}
	r.touch(list, nil)
	text := formatBlock([]any{InOrder(value, nil)})
	return []Edit{Insertion(at, strings.ReplaceAll(text, "\n", file.Newline()+file.indentAt(lines.Start)))}, true
}

// isOwn reports whether a field is written in its map, and not brought by a merge key.
func isOwn(field *Node) bool {
	return field != nil && field.Parent.Span.Covers(field.Key.Span)
}

// touch notes the anchors that are affected when a field or an item of parent, which may not exist yet, is replaced.
func (r *updater) touch(parent, entry *Node) {
	note := func(node *Node) bool {
		if _, ok := node.Anchor(); ok {
			r.anchored = node
		}
		_, aliased := node.Alias()
		return !aliased
	}
	for ; parent != nil; parent = parent.Parent {
		note(parent)
	}
	if entry != nil && (entry.Key == nil || isOwn(entry)) {
		entry.Walk(note)
	}
}
