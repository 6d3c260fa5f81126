package source

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

// UpdateField is SetField for a value made of JSON's types. It touches as little text as it can, and loses no comment.
// It is an error if it would also change what an alias elsewhere stands for.
func (n *Node) UpdateField(key string, value any) ([]Edit, error) {
	var r updater
	edits := r.field(n, key, value)
	if r.anchored != nil {
		anchor, _ := r.anchored.Anchor()
		return nil, fmt.Errorf("shared through the anchor %s on line %d: change it by hand",
			n.Doc.File.Text[anchor.Start:anchor.End], r.anchored.Line())
	}
	return append(rescueComments(n, key, edits), edits...), nil
}

type updater struct {
	anchored *Node // a node that is changed, and that aliases may copy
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
	return parent.SetField(key, InOrder(value, old))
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
		if len(old.Items()) != len(value) {
			return nil, false
		}
		for i, item := range old.Items() {
			itemEdits, ok := r.inPlace(item, value[i])
			if !ok {
				return nil, false
			}
			edits = append(edits, itemEdits...)
		}
		return edits, len(value) > 0
	}
	return nil, false
}

func (r *updater) fields(old *Node, value map[string]any) (edits []Edit, ok bool) {
	file := old.Doc.File
	for _, field := range old.Fields() {
		if kept, stays := value[field.Name]; stays {
			edits = append(edits, r.field(old, field.Name, kept)...)
			continue
		}
		first, last := file.LineAround(field.Key.Span.Start), file.LineAround(field.Extent().End)
		if old.Style == Flow || !isOwn(field) || strings.TrimSpace(file.Text[first.Start:field.Key.Span.Start]) != "" {
			return nil, false
		}
		r.touch(old, field)
		previous := file.Line(field.Key.Line() - 1)
		edits = append(edits, Edit{Span: Span{Start: previous.End, End: last.End}})
	}
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if old.Get(key) == nil {
			edits = append(edits, r.field(old, key, value[key])...)
		}
	}
	return edits, true
}

// isOwn reports whether a field is written in its map, and not brought by a merge key.
func isOwn(field *Node) bool {
	return field != nil && field.Parent.Span.Covers(field.Key.Span)
}

// touch notes the anchors that are affected when a field of parent, which may not exist yet, is replaced.
func (r *updater) touch(parent, field *Node) {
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
	if isOwn(field) {
		field.Walk(note)
	}
}

// rescueComments moves the comments in the text that edits replace to above the field.
func rescueComments(n *Node, key string, edits []Edit) []Edit {
	file := n.Doc.File
	var rescued []Edit
	for _, edit := range edits {
		for at := edit.Span.Start; at < edit.Span.End; at++ {
			if file.Text[at] != '#' || !strings.ContainsRune(" \t\r\n", rune(file.Text[at-1])) {
				continue
			}
			if around := n.Innermost(at); around != nil && around.Kind == Scalar && around.Span.Contains(at) &&
				(around.Style < Literal || file.LineAround(at) != file.LineAround(around.Span.Start)) {
				continue
			}
			field := n.Get(key).Key.Span.Start
			start, end := file.LineAround(field).Start, file.LineAround(at).End
			comment := strings.Repeat(" ", file.Position(field).Column-1) + file.Text[at:end] + file.Newline()
			rescued = append(rescued, Insertion(start, comment))
			at = end
		}
	}
	return rescued
}
