package source

import (
	"strings"
	"unicode/utf8"
)

// cursor turns the parser's lines and columns into offsets. Nodes come in the
// order of the text, so all of them together cost one pass.
type cursor struct {
	text                 string
	start                int
	offset, line, column int
}

func newCursor(text string, start int) cursor {
	return cursor{text: text, start: start, offset: start, line: 1, column: 1}
}

func (c *cursor) seek(line, column int) int {
	if line < c.line || line == c.line && column < c.column {
		*c = newCursor(c.text, c.start)
	}
	for c.offset < len(c.text) && (c.line < line || c.column < column) {
		if c.line < line { // Columns do not matter yet.
			if c.offset = yamlLineEnd(c.text, c.offset); c.offset == len(c.text) {
				c.line, c.column = line, column
				break
			}
		}
		if size := breakSize(c.text, c.offset); size > 0 {
			if c.line == line {
				break
			}
			c.offset, c.line, c.column = c.offset+size, c.line+1, 1
			continue
		}
		_, size := utf8.DecodeRuneInString(c.text[c.offset:])
		c.offset, c.column = c.offset+size, c.column+1
	}
	return c.offset
}

// breakSize is the length of the line break at offset, or 0. YAML has three more than editors do.
func breakSize(text string, offset int) int {
	switch rest := text[offset:]; {
	case rest == "" || rest[0] > '\r' && rest[0] < utf8.RuneSelf:
		return 0
	case strings.HasPrefix(rest, "\r\n"), strings.HasPrefix(rest, "\u0085"):
		return 2
	case rest[0] == '\n', rest[0] == '\r':
		return 1
	case strings.HasPrefix(rest, "\u2028"), strings.HasPrefix(rest, "\u2029"):
		return 3
	}
	return 0
}

// hasRareBreak reports whether a text has one of those three.
func hasRareBreak(text string) bool {
	return strings.Contains(text, "\u0085") || strings.Contains(text, "\u2028") || strings.Contains(text, "\u2029")
}

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\n' || c == '\r' }

// skipSpace passes blanks and line breaks.
func skipSpace(text string, offset int) int {
	for offset < len(text) {
		if isSpace(text[offset]) {
			offset++
		} else if size := breakSize(text, offset); size > 0 {
			offset += size
		} else {
			break
		}
	}
	return offset
}

// skipTrivia passes blanks, line breaks and comments.
func skipTrivia(text string, offset int) int {
	for offset = skipSpace(text, offset); offset < len(text) && text[offset] == '#'; {
		offset = skipSpace(text, yamlLineEnd(text, offset))
	}
	return offset
}

func yamlLineEnd(text string, offset int) int {
	for offset < len(text) && (text[offset] > '\r' && text[offset] < utf8.RuneSelf || breakSize(text, offset) == 0) {
		offset++
	}
	return offset
}
