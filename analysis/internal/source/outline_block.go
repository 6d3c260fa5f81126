package source

import "bytes"

// blockSyntax finds the items by the indentation of their dashes, as in `kubectl get -o yaml`.
type blockSyntax struct {
	root, dash int  // the indentation of the document's keys, and of the items
	afterKey   bool // the last line with content was `items:`
}

func (b *blockSyntax) scan(o *outliner, _ int) {
	if o.at.Column > 1 || o.stage == afterItems {
		return
	}
	rest := bytes.TrimLeft(o.chunk, " ")
	indent := len(o.chunk) - len(rest)
	if o.stage == inItems && indent > b.dash || isBlankOrComment(rest) {
		return
	}
	hasDash := rest[0] == '-' && (len(rest) == 1 || isSpace(rest[1]))
	switch {
	case o.stage == inItems:
		if o.endItem(o.at.offset); hasDash && indent == b.dash {
			o.beginItem(0)
		} else {
			o.leaveItems(0)
		}
	case b.afterKey && hasDash && indent >= b.root:
		b.dash = indent
		o.enterItems(0)
		o.beginItem(0)
	case indent == b.root:
		key, value, _ := bytes.Cut(rest, []byte(":"))
		b.afterKey, o.key = isItemsKey(key) && isBlankOrComment(value), len(o.envelope)+indent
	default:
		b.afterKey = false
	}
}

func isBlankOrComment(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	return len(text) == 0 || text[0] == '#'
}

func isItemsKey(key []byte) bool { return string(bytes.Trim(key, `"' `)) == "items" }
