package query

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// placeholder is typed at the cursor, so that there is always a word to find in the tree.
const placeholder = "Cursor__"

// A probe is a draft with the placeholder in it.
type probe struct {
	*draft
	// cursor is in the user's text, and offset is the placeholder's in the draft.
	cursor, offset int
	// expr is nil outside expressions. at is the placeholder's offset in its Text.
	expr *expression
	at   int
}

func (q *Query) probe(cursor int) *probe {
	typed := patch(q.File.Text, source.Insertion(cursor, placeholder))
	file := source.WithText(q.File, typed.text)
	p := q.repair(file, typed, -1).probe(cursor)
	if p.expr == nil {
		// YAML reads `!has(a)` as a tag, and `[a]` as a list.
		if plain := q.repair(file, typed, cursor); plain.isRepaired() {
			if retried := plain.probe(cursor); retried.expr != nil {
				return retried
			}
		}
	}
	return p
}

func (d *draft) probe(cursor int) *probe {
	p := &probe{draft: d, cursor: cursor, offset: d.repaired.forward(cursor)}
	site, all := d.siteAt(p.offset)
	if site == nil {
		return p
	}
	at, _ := site.Node.OffsetOf(p.offset)
	if !strings.HasPrefix(site.Text[at:], placeholder) {
		return p // It is inside a template's action.
	}
	typed, rest := site.Text[:at+len(placeholder)], site.Text[at+len(placeholder):]
	endsLine := strings.TrimSpace(d.File.Text[cursor:d.File.LineAround(cursor).End]) == ""
	if endsLine && strings.HasPrefix(strings.TrimSpace(rest), "(") {
		site.Text = typed + " &&" + rest // A bracket on the next line does not make the word a function.
	}
	// What follows the cursor matters least.
	for _, site.Text = range []string{site.Text, typed} {
		p.expr = d.compileOne(site, all)
		if p.at = p.expr.repaired.forward(at); p.expr.Root != nil && !p.isInBrokenLoop() {
			break
		}
	}
	return p
}

// isInBrokenLoop reports whether a loop around the cursor has taken in too many arguments, and so declares nothing.
func (p *probe) isInBrokenLoop() bool {
	for n := p.word(); n != nil && n.Parent != nil; n = n.Parent {
		if n != n.Parent.Target && isUnfinishedLoop(n.Parent) {
			return true
		}
	}
	return false
}

// word finds the node whose name or literal holds the placeholder, or gives nil.
func (p *probe) word() *policy.Node {
	for n := range p.expr.Root.All() {
		if isWord(n) && n.NameSpan.Start <= p.at && p.at < n.NameSpan.End {
			return n
		}
	}
	return nil
}

// isEditable reports whether an editor will take a completion that replaces a span.
func (p *probe) isEditable(span source.Span) bool {
	return span.Contains(p.cursor) && p.File.LineAround(p.cursor).Covers(span)
}
