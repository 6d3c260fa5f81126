package query

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// filler stands in for a name or an operand that is not typed yet.
const filler = "_"

// repairCEL makes a half-typed expression one that parses, in most cases: it closes
// quotes and brackets, fills the holes and blanks what cannot belong.
func repairCEL(text string) patched {
	m := &celRepairer{open: []bracket{{}}, wantOperand: true}
	for _, token := range m.tokens(text) {
		m.take(token)
	}
	m.closeDownTo(1)
	m.finishItem()
	return patch(text, m.edits...)
}

// A celRepairer follows the tokens just far enough to know what may come next.
type celRepairer struct {
	edits       []source.Edit
	open        []bracket // the first is the expression itself
	wantOperand bool
	wantName    bool // after a dot
	last        policy.Token
	endsInField bool
}

// A bracket is one that is open.
type bracket struct {
	closer string
	// isSeries marks a call, a list, a map or an object, which may be empty and has commas.
	isSeries, isHas bool
	inKey           bool
	conditionals    int // how many `?` wait for their `:`
}

func (b *bracket) isLiteral() bool { return b.isSeries && b.closer != ")" }

// tokens lists the tokens but for comments, with each unclosed string as one more.
func (m *celRepairer) tokens(text string) []policy.Token {
	var tokens []policy.Token
	done := 0
	for _, token := range append(policy.Tokens(text), policy.Token{Kind: policy.Comment, Span: source.Span{Start: len(text)}}) {
		for done < token.Span.Start {
			char := text[done]
			if char != '\'' && char != '"' {
				if char > ' ' {
					m.edits = append(m.edits, overwrite(done, " "))
				}
				done++
				continue
			}
			line, _, _ := strings.Cut(text[done:token.Span.Start], "\n")
			line = strings.TrimRight(line, " \t\r")
			span := source.Span{Start: done, End: done + len(line)}
			content := strings.NewReplacer(`\`, " ", string(char), " ").Replace(line[1:])
			m.edits = append(m.edits, overwrite(done, string(char)+content), source.Insertion(span.End, string(char)))
			tokens, done = append(tokens, policy.Token{Kind: policy.String, Span: span}), span.End
		}
		if done = token.Span.End; token.Kind != policy.Comment {
			tokens = append(tokens, token)
		}
	}
	return tokens
}

func (m *celRepairer) top() *bracket { return &m.open[len(m.open)-1] }

// add inserts text after the last token.
func (m *celRepairer) add(text string) {
	m.edits = append(m.edits, source.Insertion(m.last.Span.End, text))
}

func (m *celRepairer) take(token policy.Token) {
	if m.wantName && token.Kind != policy.Identifier && (token.Text != "?" || m.last.Text != ".") {
		m.fill()
	}
	kept := true
	switch {
	case m.wantName && token.Text == "?":
	case token.Kind != policy.Punctuation && token.Text != "in":
		m.startOperand()
		m.endsInField = m.last.Text == "."
		m.wantOperand, m.wantName = false, false
	case strings.Contains("([{", token.Text):
		m.openBracket(token.Text)
	case strings.Contains(")]}", token.Text):
		kept = m.closeBracket(token.Text)
	default:
		kept = m.operator(token.Text)
	}
	if kept {
		m.last = token
	} else {
		m.edits = append(m.edits, overwrite(token.Span.Start, " "))
	}
}

// fill supplies the operand that is wanted, if one is.
func (m *celRepairer) fill() {
	if m.wantOperand {
		m.add(" " + filler)
		m.endsInField = m.last.Text == "."
		m.last.Kind, m.last.Text = policy.Punctuation, filler
		m.wantOperand, m.wantName = false, false
	}
}

// startOperand joins an operand to one that stands right before it.
func (m *celRepairer) startOperand() {
	switch {
	case m.wantOperand:
	case m.top().isLiteral():
		m.finishItem()
		m.add(",")
	default:
		m.add(" && ")
	}
}

// finishItem completes an argument, an item or an entry.
func (m *celRepairer) finishItem() {
	m.fill()
	top := m.top()
	m.add(strings.Repeat(" : "+filler, top.conditionals))
	if top.inKey {
		m.add(": " + filler)
	}
	top.conditionals, top.inKey = 0, top.closer == "}"
}

func (m *celRepairer) openBracket(opener string) {
	opened := bracket{closer: map[string]string{"(": ")", "[": "]", "{": "}"}[opener], inKey: opener == "{"}
	switch {
	case opener == "[":
		opened.isSeries = m.wantOperand
	case !m.wantOperand && m.last.Kind == policy.Identifier:
		opened.isSeries, opened.isHas = true, opener == "(" && m.last.Text == "has" && !m.endsInField
	default:
		m.startOperand()
		opened.isSeries = opener == "{"
	}
	m.open, m.wantOperand = append(m.open, opened), true
}

// closeBracket reports whether there is a bracket to close.
func (m *celRepairer) closeBracket(closer string) bool {
	for depth, open := range slices.Backward(m.open) {
		if open.closer == closer {
			m.closeDownTo(depth + 1)
			m.leaveBracket()
			return true
		}
	}
	return false
}

func (m *celRepairer) closeDownTo(depth int) {
	for len(m.open) > depth {
		closer := m.top().closer
		m.leaveBracket()
		m.add(closer)
		m.last.Kind, m.last.Text = policy.Punctuation, closer
	}
}

func (m *celRepairer) leaveBracket() {
	top := m.top()
	isBare := top.isSeries && slices.Contains([]string{"(", "[", "{"}, m.last.Text)
	if !isBare && (!top.isLiteral() || m.last.Text != ",") {
		m.finishItem()
		if top.isHas && !m.endsInField {
			m.add("." + filler)
		}
	}
	m.open, m.wantOperand, m.endsInField = m.open[:len(m.open)-1], false, false
}

// operator reports whether the operator can stand where it does.
func (m *celRepairer) operator(text string) bool {
	// A colon ends the brackets that were left open since its `?` or its key.
	for depth, open := range slices.Backward(m.open) {
		if text == ":" && (open.conditionals > 0 || open.inKey) {
			m.closeDownTo(depth + 1)
			break
		}
	}
	top := m.top()
	switch {
	case text == ".":
		m.wantName = true
	case text == "!", text == "-" && m.wantOperand:
		m.startOperand()
	case text == "?" && m.wantOperand && slices.Contains([]string{"[", "{", ","}, m.last.Text) && top.closer != ")":
	case text == "," && top.isSeries:
		m.finishItem()
	case text == ",", text == ":" && top.conditionals == 0 && !top.inKey:
		return false
	default:
		m.fill()
		switch {
		case text == "?":
			top.conditionals++
		case text == ":" && top.conditionals > 0:
			top.conditionals--
		case text == ":":
			top.inKey = false
		}
	}
	m.wantOperand = true
	return true
}
