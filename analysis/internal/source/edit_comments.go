package source

import (
	"regexp"
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/objectdiff"
)

var (
	// What may stand before and after an entry of a map or a list that has its lines to itself.
	entryPrefix = regexp.MustCompile(`^ *(- +)?$`)
	entrySuffix = regexp.MustCompile(`^[ \t]*,?[ \t]*(#.*)?$`)
)

// entryLines gives the lines of a field or an item, and what precedes it on the first. It reports false if it shares them with others.
func (n *Node) entryLines() (lines Span, prefix string, ok bool) {
	file, extent := n.Doc.File, n.Extent()
	lines = Span{file.LineAround(extent.Start).Start, file.LineAround(extent.End).End}
	prefix = file.Text[lines.Start:extent.Start]
	return lines, prefix, entryPrefix.MatchString(prefix) && entrySuffix.MatchString(file.Text[min(extent.End, lines.End):lines.End])
}

// withCommentsAbove extends an entry's lines over the comments that stand right above them, as far indented.
func (f *File) withCommentsAbove(lines Span) Span {
	marker := f.indentAt(lines.Start) + "#"
	for number := f.Position(lines.Start).Line - 1; number > 0 && strings.HasPrefix(f.Text[f.Line(number).Start:], marker); number-- {
		lines.Start = f.Line(number).Start
	}
	return lines
}

// commentsIn finds the comments that start in a span at or below a node.
func (n *Node) commentsIn(span Span) (comments []Span) {
	file := n.Doc.File
	for at := max(span.Start, 1); at < span.End; at++ {
		if file.Text[at] != '#' || !strings.ContainsRune(" \t\r\n", rune(file.Text[at-1])) {
			continue
		}
		if around := n.Innermost(at); around != nil && around.Kind == Scalar && around.Span.Contains(at) &&
			(around.Style < Literal || file.LineAround(at) != file.LineAround(around.Span.Start)) {
			continue
		}
		comments = append(comments, Span{at, file.LineAround(at).End})
		at = comments[len(comments)-1].End
	}
	return comments
}

// orphanedComments finds the comments of the fields and items below old that a new value lacks.
func orphanedComments(old *Node, value any) (comments []Span) {
	if _, aliased := old.Alias(); old == nil || aliased {
		return nil
	}
	kept := map[*Node]any{}
	switch value := value.(type) {
	case map[string]any:
		for _, field := range old.Fields() {
			if stays, ok := value[field.Name]; ok {
				kept[field] = stays
			}
		}
	case []any:
		before, _ := old.Value().([]any)
		for i, j := range objectdiff.Align(before, value) {
			if i >= 0 && j >= 0 {
				kept[old.At(i)] = value[j]
			}
		}
	}
	for _, child := range old.Children {
		if child.Key != nil && !isOwn(child) {
			continue
		}
		if stays, ok := kept[child]; ok {
			comments = append(comments, orphanedComments(child, stays)...)
			continue
		}
		lines, prefix, alone := child.entryLines()
		if !alone {
			lines = child.Extent()
		} else if child.Key == nil || !strings.Contains(prefix, "-") { // Above a dash they are about the whole item.
			lines = old.Doc.File.withCommentsAbove(lines)
		}
		comments = append(comments, old.commentsIn(lines)...)
	}
	return comments
}

// removeComments deletes those comments that edits leave.
func removeComments(file *File, comments []Span, edits []Edit) (removals []Edit) {
	for _, comment := range comments {
		if slices.ContainsFunc(edits, func(edit Edit) bool { return edit.Span.Covers(comment) }) {
			continue
		}
		start := len(strings.TrimRight(file.Text[:comment.Start], " \t"))
		if start == file.LineAround(comment.Start).Start {
			start = file.endOfLineBefore(start)
		}
		removals = append(removals, Edit{Span: Span{start, comment.End}})
	}
	return removals
}

func (f *File) endOfLineBefore(offset int) int { return f.Line(f.Position(offset).Line - 1).End }

// rescueComments moves to above a field the comments in the text that edits replace, but for some.
func rescueComments(field *Node, edits []Edit, except []Span) (rescued []Edit) {
	for _, edit := range edits {
		for _, comment := range field.commentsIn(edit.Span) {
			if file, key := field.Doc.File, field.Key.Span.Start; !slices.Contains(except, comment) {
				line := strings.Repeat(" ", file.Position(key).Column-1) + file.Text[comment.Start:comment.End] + file.Newline()
				rescued = append(rescued, Insertion(file.LineAround(key).Start, line))
			}
		}
	}
	return rescued
}
