package query

import (
	"slices"

	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A patched text is a copy of another, with the map between their offsets.
type patched struct {
	text string
	// edits are in order. Each inserts, or replaces bytes by as many others.
	edits []source.Edit
}

func patch(text string, edits ...source.Edit) patched {
	slices.SortStableFunc(edits, func(a, b source.Edit) int { return a.Span.Start - b.Span.Start })
	return patched{source.Apply(text, edits), edits}
}

func overwrite(offset int, text string) source.Edit {
	return source.Edit{Span: source.Span{Start: offset, End: offset + len(text)}, Text: text}
}

func isEmpty(span source.Span) bool { return span.Start == span.End }

// forward gives the place in the copy of the original's byte at an offset.
func (p patched) forward(offset int) int {
	moved := offset
	for _, edit := range p.edits {
		if isEmpty(edit.Span) && edit.Span.Start <= offset {
			moved += len(edit.Text)
		}
	}
	return moved
}

// back gives the original of a span of the copy. What was inserted has an empty one.
func (p patched) back(span source.Span) source.Span {
	original := func(offset int) int {
		for _, edit := range p.edits {
			if isEmpty(edit.Span) && edit.Span.Start < offset {
				offset = max(offset-len(edit.Text), edit.Span.Start)
			}
		}
		return offset
	}
	return source.Span{Start: original(span.Start), End: original(span.End)}
}
