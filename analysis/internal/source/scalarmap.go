package source

import (
	"sort"
	"strings"
	"unicode/utf8"
)

// segment ties bytes of a scalar's Text to bytes of the file. Where the two are
// equally long they match byte for byte; an escape or a fold matches only whole.
type segment struct{ text, file Span }

func (s segment) linear() bool { return s.text.End-s.text.Start == s.file.End-s.file.Start }

// SpanOf gives the place in the file of the bytes from start to end of a scalar's Text.
func (n *Node) SpanOf(start, end int) Span {
	if n == nil {
		return Span{}
	}
	segments := n.sourceMap()
	if len(segments) == 0 {
		at := n.content().Start
		return Span{at, at}
	}
	start = min(max(start, 0), len(n.Text))
	end = min(max(end, start), len(n.Text))
	last := len(segments) - 1
	fileEnd := func(offset int) int {
		s := segments[min(sort.Search(len(segments), func(i int) bool { return segments[i].text.End >= offset }), last)]
		if s.linear() {
			return s.file.Start + min(offset, s.text.End) - s.text.Start
		}
		return s.file.End
	}
	i := sort.Search(len(segments), func(i int) bool { return segments[i].text.End > start })
	if i > last {
		return Span{segments[last].file.End, segments[last].file.End}
	}
	from := segments[i].file.Start
	if segments[i].linear() {
		from += start - segments[i].text.Start
	}
	if end == start {
		return Span{from, from}
	}
	return Span{from, fileEnd(end)}
}

// LocationOf is SpanOf with the file.
func (n *Node) LocationOf(start, end int) Location {
	if n == nil {
		return Location{}
	}
	return Location{n.Doc.File, n.SpanOf(start, end)}
}

// OffsetOf gives the place in a scalar's Text of a cursor in the file, if the
// cursor is in the scalar. Blanks after an unquoted scalar count as its end,
// because that is where people type.
func (n *Node) OffsetOf(fileOffset int) (int, bool) {
	if n == nil || n.Kind != Scalar || !n.reach().Contains(fileOffset) {
		return 0, false
	}
	segments := n.sourceMap()
	i := sort.Search(len(segments), func(i int) bool { return segments[i].file.End > fileOffset })
	switch {
	case i == len(segments):
		return len(n.Text), true
	case fileOffset <= segments[i].file.Start:
		return segments[i].text.Start, true
	case segments[i].linear():
		return segments[i].text.Start + fileOffset - segments[i].file.Start, true
	case isSpace(n.Doc.reading.text[segments[i].file.Start]):
		return segments[i].text.End, true
	}
	return segments[i].text.Start, true
}

// content is the scalar without its quotes or block header.
func (n *Node) content() Span {
	switch n.Style {
	case Other:
		return n.foreignString().content
	case SingleQuoted, DoubleQuoted:
		return Span{n.Span.Start + 1, n.Span.End - 1}
	case Literal, Folded:
		text := n.Doc.reading.text
		start := yamlLineEnd(text, n.Span.Start)
		start += breakSize(text, start)
		return Span{start, max(start, n.Span.End)}
	}
	return n.Span
}

// reach is where a cursor counts as inside the scalar.
func (n *Node) reach() Span {
	span, text := n.content(), n.Doc.reading.text
	switch n.Style {
	case Plain:
		span.End = len(text) - len(strings.TrimLeft(text[span.End:], " \t"))
	case Literal, Folded:
		if next := skipSpace(text, span.End); next == len(text) {
			span.End = next
		} else if span.End = lineStart(text, next) - 1; span.End < span.Start {
			return Span{-1, -1}
		}
	}
	return span
}

func (n *Node) sourceMap() []segment {
	if written := n.foreignString(); written != nil {
		return written.segments
	}
	if known := n.segments.Load(); known != nil {
		return *known
	}
	var segments []segment
	align(n.Doc.reading.text, n.content().Start, n, func(s segment) {
		if last := len(segments) - 1; last >= 0 && s.linear() && segments[last].linear() && segments[last].file.End == s.file.Start {
			segments[last].text.End, segments[last].file.End = s.text.End, s.file.End
		} else if s.text.End > s.text.Start {
			segments = append(segments, s)
		}
	})
	n.segments.Store(&segments)
	return segments
}

// scalarEnd finds the end of the scalar that starts at n.Span.Start.
func scalarEnd(file string, n *Node) int {
	start := n.Span.Start
	switch n.Style {
	case SingleQuoted, DoubleQuoted:
		quote := file[start]
		for at := start + 1; at < len(file); at++ {
			if quote == '"' && file[at] == '\\' || quote == '\'' && strings.HasPrefix(file[at:], "''") {
				at++
			} else if file[at] == quote {
				return at + 1
			}
		}
		return len(file)
	case Plain:
		if strings.HasPrefix(file[start:], n.Text) {
			return start + len(n.Text)
		}
	}
	end := len(file) - len(strings.TrimLeft(file[start:], "|>+-123456789"))
	align(file, n.content().Start, n, func(s segment) {
		if s.text.Start < s.text.End && skipSpace(n.Text, s.text.Start) == s.text.Start {
			end = s.file.End
		}
	})
	return end
}

// align walks the parser's value and the written text side by side. Every style
// keeps the visible characters in order and changes only escapes and white
// space, so the two cannot drift apart.
func align(file string, at int, n *Node, emit func(segment)) {
	value, offset := n.Text, 0
	take := func(valueBytes, fileBytes int) {
		valueBytes, fileBytes = min(valueBytes, len(value)-offset), min(fileBytes, len(file)-at)
		emit(segment{Span{offset, offset + valueBytes}, Span{at, at + fileBytes}})
		offset, at = offset+valueBytes, at+fileBytes
	}
	for offset < len(value) && at < len(file) {
		switch space := skipSpace(file, at) - at; {
		case n.Style == DoubleQuoted && file[at] == '\\' && breakSize(file, at+1) > 0:
			next := at + 1 + breakSize(file, at+1)
			end := skipSpace(file, next)
			take(keptBreaks(file[next:end]), end-at)
		case n.Style == DoubleQuoted && file[at] == '\\':
			char, size := utf8.DecodeRuneInString(value[offset:])
			take(size, escapeSize(file[at:], char))
		case n.Style == SingleQuoted && file[at] == '\'':
			take(1, 2)
		case space > 0:
			kept := skipSpace(value, offset) - offset
			if n.Style == DoubleQuoted {
				kept = foldedSize(file[at : at+space]) // escaped blanks may follow in the value
			}
			if kept == space || kept == 0 {
				take(kept, space)
				break
			}
			// The first blank stays beside the token before it; the rest is indentation.
			end := at + space
			take(1, max(breakSize(file, at), 1))
			if offset+kept-1 == len(value) {
				end = at
			}
			take(kept-1, end-at)
		default:
			word := 1
			for at+word < len(file) && offset+word < len(value) && file[at+word] == value[offset+word] && isOrdinary(file[at+word]) {
				word++
			}
			take(word, word)
		}
	}
}

func isOrdinary(c byte) bool { return c > ' ' && c < utf8.RuneSelf && c != '\\' && c != '\'' }

func escapeSize(escape string, char rune) int {
	switch escape[min(1, len(escape)-1)] {
	case 'x':
		return len(`\xff`)
	case 'u':
		if char > 0xffff {
			return len(`\ud83d\ude00`)
		}
		return len(`\uffff`)
	case 'U':
		return len(`\U0001f600`)
	}
	return len(`\n`)
}

// foldedSize is how many bytes a run of white space between quotes stands for.
func foldedSize(space string) int {
	rest := strings.TrimLeft(space, " \t")
	if rest == "" {
		return len(space)
	}
	first := breakSize(rest, 0)
	if first == len("\u2028") {
		return keptBreaks(rest)
	}
	return max(keptBreaks(rest[first:]), 1)
}

func keptBreaks(space string) int {
	kept := 0
	for at := 0; at < len(space); {
		size := breakSize(space, at)
		if size == len("\u2028") {
			kept += size
		} else if size > 0 {
			kept++
		}
		at += max(size, 1)
	}
	return kept
}
