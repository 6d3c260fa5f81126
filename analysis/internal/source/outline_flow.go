package source

import (
	"bytes"
	"strings"
)

// flowSyntax finds the items by their brackets, as in `kubectl get -o json` and `-o kyaml`.
type flowSyntax struct {
	open  []byte // the brackets that are not yet closed
	quote byte   // that of the string which is being read, or '#' in a comment
	// last is the last token: punctuation, the quote that ended a string, or plainText.
	last             byte
	escaped, spaced  bool // the byte before was a backslash in a string, or a blank outside one
	colonAfterString bool
	field            int // where the envelope has the root's latest key
}

const plainText = 'a'

func (f *flowSyntax) scan(o *outliner, from int) {
	for i := from; i < len(o.chunk) && o.trouble == nil && (len(f.open) > 0 || f.last == 0); i++ {
		switch c := o.chunk[i]; {
		case f.escaped:
			f.escaped = false
		case f.quote == '#':
			if c == '\n' || c == '\r' {
				f.quote = 0
			}
		case f.quote != 0:
			if f.escaped = c == '\\' && f.quote == '"'; c == f.quote {
				f.quote = 0
			}
		case isSpace(c):
			f.spaced = true
		case c == '#' && f.spaced:
			f.quote = c
		default:
			f.token(o, i)
			f.spaced = false
		}
	}
}

func (f *flowSyntax) token(o *outliner, i int) {
	c := o.chunk[i]
	startsEntry := f.last == '{' || f.last == '[' || f.last == ','
	startsValue := startsEntry || f.last == ':' && (f.spaced || f.colonAfterString)
	afterString := f.last == '"' || f.last == '\''
	betweenItems := o.stage == inItems && len(f.open) == 2
	if len(f.open) == 1 && startsEntry {
		o.take(i)
		f.field = len(o.envelope)
	}
	continuesItems := c == ']' || c == '{' && startsEntry || c == ',' && !startsEntry
	switch {
	case betweenItems && !continuesItems:
		o.giveUp(i, "the items of a List are objects with a comma between them, and this is neither")
	case (c == '"' || c == '\'') && startsValue, c == '\'' && f.last == c && !f.spaced:
		f.quote = c
	case c == ':':
		f.colonAfterString = afterString
	case c == ',':
	case c == '}' || c == ']':
		f.close(o, i)
	case afterString:
		o.giveUp(i, "a comma, a colon or a quote is missing before this")
	case c == '{' || c == '[':
		if startsEntry && f.open[len(f.open)-1] == '{' {
			o.giveUp(i, "a key or a `}` is missing before this")
		} else if betweenItems {
			o.beginItem(i)
		} else if c == '[' && len(f.open) == 1 && o.stage == beforeItems {
			f.enterIfItems(o, i)
		}
		f.open = append(f.open, c)
	case startsValue && strings.IndexByte("&!?", c) >= 0:
		o.giveUp(i, "a List in brackets that has anchors or tags cannot be read item by item, and is too large to be read whole")
	default:
		c = plainText
	}
	f.last = c
}

func (f *flowSyntax) enterIfItems(o *outliner, i int) {
	o.take(i)
	if key, _, _ := bytes.Cut(o.envelope[f.field:], []byte(":")); isItemsKey(key) {
		o.key = f.field
		o.enterItems(i + 1)
	}
}

func (f *flowSyntax) close(o *outliner, i int) {
	depth := len(f.open)
	switch {
	case (f.open[depth-1] == '{') != (o.chunk[i] == '}'):
		o.giveUp(i, "this bracket does not close the one that is open: another is missing, or this is one too many")
	case o.stage == inItems && depth == 3:
		o.endItem(o.at.offset + int64(i) + 1)
	case o.stage == inItems && depth == 2:
		o.leaveItems(i)
	}
	f.open = f.open[:depth-1]
}
