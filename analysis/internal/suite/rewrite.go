package suite

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// SetField returns the edits that give a field of a case a new value, made of JSON's types. They touch as little text
// as they can and lose no comment. It is an error if they would also change what an alias elsewhere stands for.
func SetField(testCase *source.Node, key string, value any) ([]source.Edit, error) {
	var r rewriter
	edits := r.field(testCase, key, value)
	if r.anchored != nil {
		anchor, _ := r.anchored.Anchor()
		return nil, fmt.Errorf("the expectation is shared through the anchor %s on line %d: change it by hand",
			testCase.Doc.File.Text[anchor.Start:anchor.End], line(r.anchored))
	}
	return append(rescueComments(testCase, key, edits), edits...), nil
}

type rewriter struct {
	anchored *source.Node // a node that is changed, and that aliases may copy
}

func (r *rewriter) field(parent *source.Node, key string, value any) []source.Edit {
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
func (r *rewriter) inPlace(old *source.Node, value any) (edits []source.Edit, ok bool) {
	if objectdiff.Equal(old.Value(), value) {
		return nil, true
	}
	if _, aliased := old.Alias(); aliased || len(old.Children) == 0 {
		return nil, false
	}
	switch value := value.(type) {
	case map[string]any:
		if old.Kind == source.Mapping && len(value) > 0 {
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

func (r *rewriter) fields(old *source.Node, value map[string]any) (edits []source.Edit, ok bool) {
	file := old.Doc.File
	for _, field := range old.Fields() {
		if kept, stays := value[field.Name]; stays {
			edits = append(edits, r.field(old, field.Name, kept)...)
			continue
		}
		first, last := file.LineAround(field.Key.Span.Start), file.LineAround(field.Extent().End)
		if old.Style == source.Flow || !isOwn(field) || strings.TrimSpace(file.Text[first.Start:field.Key.Span.Start]) != "" {
			return nil, false
		}
		r.touch(old, field)
		previous := file.Line(line(field.Key) - 1)
		edits = append(edits, source.Edit{Span: source.Span{Start: previous.End, End: last.End}})
	}
	for _, key := range slices.Sorted(maps.Keys(value)) {
		if old.Get(key) == nil {
			edits = append(edits, r.field(old, key, value[key])...)
		}
	}
	return edits, true
}

// isOwn reports whether a field is written in its map, and not brought by a merge key.
func isOwn(field *source.Node) bool {
	return field != nil && field.Parent.Span.Covers(field.Key.Span)
}

// touch notes the anchors that are affected when a field of parent, which may not exist yet, is replaced.
func (r *rewriter) touch(parent, field *source.Node) {
	note := func(node *source.Node) bool {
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

// InOrder prepares a value for writing. Its maps keep the order of like, which may be nil. Of the other keys, those
// that say what something is come first.
func InOrder(value any, like *source.Node) any {
	switch value := value.(type) {
	case map[string]any:
		leading := []string{"outcome", "from", "apiVersion", "kind", "metadata", "name", "policy"}
		rank := func(key string) int {
			if old := like.Get(key); old != nil {
				return old.Index
			}
			if place := slices.Index(leading, key); place >= 0 {
				return place - len(leading)
			}
			return len(like.Fields())
		}
		var ordered source.Ordered
		for _, key := range slices.SortedFunc(maps.Keys(value), func(a, b string) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a, b)) }) {
			ordered = append(ordered, source.Field{Key: key, Value: InOrder(value[key], like.Get(key))})
		}
		return ordered
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = InOrder(item, like.At(i))
		}
		return items
	}
	return value
}

// rescueComments moves the comments in the text that edits replace to above the field.
func rescueComments(testCase *source.Node, key string, edits []source.Edit) []source.Edit {
	file := testCase.Doc.File
	var rescued []source.Edit
	for _, edit := range edits {
		for at := edit.Span.Start; at < edit.Span.End; at++ {
			if file.Text[at] != '#' || !strings.ContainsRune(" \t\r\n", rune(file.Text[at-1])) {
				continue
			}
			if around := testCase.Innermost(at); around != nil && around.Kind == source.Scalar && around.Span.Contains(at) &&
				(around.Style < source.Literal || file.LineAround(at) != file.LineAround(around.Span.Start)) {
				continue
			}
			field := testCase.Get(key).Key.Span.Start
			start, end := file.LineAround(field).Start, file.LineAround(at).End
			comment := strings.Repeat(" ", file.Position(field).Column-1) + file.Text[at:end] + file.Newline()
			rescued = append(rescued, source.Edit{Span: source.Span{Start: start, End: start}, Text: comment})
			at = end
		}
	}
	return rescued
}
