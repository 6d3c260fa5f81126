package lsp

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"go.lsp.dev/protocol"
)

// A mapper converts between byte offsets in a text and LSP positions. What is
// past the end of a line or of the text means that end.
type mapper struct {
	text string
	utf8 bool
	// starts holds the offset of each line. LSP ends a line with \n, \r\n or \r.
	starts []int
	// last is the latest conversion to a position. Counting on from there keeps
	// a run of them linear where a whole JSON file is on one line.
	last struct {
		offset   int
		position protocol.Position
	}
}

func newMapper(text string, encoding protocol.PositionEncodingKind) *mapper {
	m := &mapper{text: text, utf8: encoding == protocol.PositionEncodingKindUTF8, starts: []int{0}}
	m.starts = slices.Grow(m.starts, strings.Count(text, "\n"))
	for i := range len(text) {
		if text[i] == '\n' || text[i] == '\r' && (i+1 == len(text) || text[i+1] != '\n') {
			m.starts = append(m.starts, i+1)
		}
	}
	return m
}

// lineEnd returns the offset of a line's end, before its line break.
func (m *mapper) lineEnd(line int) int {
	if line+1 == len(m.starts) {
		return len(m.text)
	}
	end := m.starts[line+1] - 1
	if end > m.starts[line] && m.text[end-1] == '\r' {
		end--
	}
	return end
}

// step returns the size of the character at an offset, in bytes and in the client's units.
func (m *mapper) step(offset int) (bytes, units int) {
	r, size := utf8.DecodeRuneInString(m.text[offset:])
	if m.utf8 {
		return size, size
	}
	return size, utf16.RuneLen(r)
}

func (m *mapper) offset(position protocol.Position) int {
	line := int(position.Line)
	if line >= len(m.starts) {
		return len(m.text)
	}
	offset, end := m.starts[line], m.lineEnd(line)
	for left := int(position.Character); offset < end; {
		bytes, units := m.step(offset)
		if left -= units; left < 0 {
			break
		}
		offset += bytes
	}
	return offset
}

func (m *mapper) position(offset int) protocol.Position {
	offset = max(offset, 0)
	line := sort.SearchInts(m.starts, offset+1) - 1
	offset = min(offset, m.lineEnd(line))
	at := &m.last
	if int(at.position.Line) != line || at.offset > offset {
		at.offset, at.position = m.starts[line], protocol.Position{Line: uint32(line)}
	}
	for at.offset < offset {
		bytes, units := m.step(at.offset)
		at.offset += bytes
		at.position.Character += uint32(units)
	}
	return at.position
}
