package source

import (
	"bytes"
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// block is an if, with, range or define, from its opening action to its end.
type block struct {
	keyword  string
	branches []*branch
}

type branch struct {
	body   Span
	blocks []*block
	read   bool
}

// maskTemplate turns a Helm template into YAML of the same length. Each reading
// takes one branch of every block, and together they take all.
func maskTemplate(text string) []*reading {
	actions := findActions(text)
	root := nestBlocks(actions, len(text))
	var readings []*reading
	for len(readings) == 0 || root.unread() && len(readings) < maxReadings {
		m := &masker{text: []byte(text), blanked: make([]bool, len(text))}
		m.chooseBranches(root, false)
		m.maskActions(actions)
		readings = append(readings, &reading{text: string(m.text), actions: actions, blocks: root, index: len(readings)})
	}
	return readings
}

// A Gap is a part of a Helm template that is in no reading.
type Gap struct {
	Span Span
	// Defined is set for the body of a `define`. Any other gap is a branch past the limit.
	Defined bool
}

func (b *branch) gaps() []Gap {
	if b == nil {
		return nil
	}
	var gaps []Gap
	for _, inner := range b.blocks {
		for _, next := range inner.branches {
			if next.read {
				gaps = append(gaps, next.gaps()...)
			} else {
				gaps = append(gaps, Gap{next.body, inner.keyword == "define"})
			}
		}
	}
	return gaps
}

func nestBlocks(actions []action, end int) *branch {
	root := &branch{body: Span{0, end}}
	open := []*block{{branches: []*branch{root}}}
	for _, a := range actions {
		top := open[len(open)-1]
		current := top.branches[len(top.branches)-1]
		next := &branch{body: Span{a.span.End, end}}
		switch {
		case a.kind == openAction:
			inner := &block{keyword: a.keyword, branches: []*branch{next}}
			current.blocks, open = append(current.blocks, inner), append(open, inner)
		case len(open) == 1:
		case a.kind == elseAction:
			current.body.End, top.branches = a.span.Start, append(top.branches, next)
		case a.kind == endAction:
			current.body.End, open = a.span.Start, open[:len(open)-1]
		}
		if len(open) > maxDepth {
			break
		}
	}
	return root
}

func (b *branch) unread() bool {
	return !b.read || slices.ContainsFunc(b.blocks, func(inner *block) bool {
		return inner.keyword != "define" && slices.ContainsFunc(inner.branches, (*branch).unread)
	})
}

type masker struct {
	text    []byte
	blanked []bool
}

func (m *masker) chooseBranches(from *branch, inRange bool) {
	from.read = true
	for _, inner := range from.blocks {
		chosen := max(slices.IndexFunc(inner.branches, (*branch).unread), 0)
		for i, b := range inner.branches {
			if i != chosen || inner.keyword == "define" {
				m.blank(b.body)
				continue
			}
			m.chooseBranches(b, inRange || inner.keyword == "range")
			// What a loop writes between its rounds has no place in a single round.
			if inRange && len(bytes.Trim(m.text[b.body.Start:b.body.End], ",|&+ \t\r\n")) == 0 {
				m.blank(b.body)
			}
		}
	}
}

func (m *masker) blank(span Span) {
	for i := span.Start; i < span.End; i++ {
		if m.text[i] != '\n' && m.text[i] != '\r' {
			m.text[i], m.blanked[i] = ' ', true
		}
	}
}

var (
	indentCall  = pattern.Lazy(`\b(n?)indent\s+(\d+)`)
	blockHeader = pattern.Lazy(`^([ -]*)(?:\S.*: +)?[|>][-+1-9]{0,2}(?:\s+#.*)?\s*$`)
)

// maskActions goes line by line, since what an action stands for depends on
// whether its line is inside a block scalar.
func (m *masker) maskActions(actions []action) {
	var outputs []action
	for _, a := range actions {
		if a.kind == outputAction && !m.blanked[a.span.Start] {
			outputs = append(outputs, a)
		}
		m.blank(a.span)
	}
	scalar := blockScalar{keyColumn: -1}
	for start := 0; start < len(m.text); {
		end := len(m.text)
		if length := bytes.IndexByte(m.text[start:], '\n'); length >= 0 {
			end = start + length
		}
		count := 0
		for count < len(outputs) && outputs[count].span.Start < end {
			count++
		}
		m.maskLine(Span{start, end}, outputs[:count], &scalar)
		outputs, start = outputs[count:], end+1
	}
}

// blockScalar is the | or > scalar that the masker is in, if keyColumn is not negative.
type blockScalar struct{ keyColumn, textColumn int }

func (m *masker) maskLine(span Span, outputs []action, scalar *blockScalar) {
	line := m.text[span.Start:span.End]
	indent := 0
	for indent < len(line) && line[indent] == ' ' && !m.blanked[span.Start+indent] {
		indent++
	}
	isEmpty := func() bool { return len(bytes.TrimSpace(line)) == 0 }
	onlyActions := isEmpty()
	for _, a := range outputs {
		place := Span{a.span.Start, min(a.span.End, span.Start+len(bytes.TrimRight(line, "\r")))}
		call := indentCall().FindStringSubmatch(a.body)
		switch {
		case onlyActions && isEmpty() && scalar.keyColumn >= 0:
			column := indent
			if call != nil {
				column, _ = strconv.Atoi(call[2])
			}
			if column <= scalar.keyColumn {
				continue
			}
			// The action may stand further left than the text that it writes.
			indent = max(column, scalar.textColumn)
			if place.Start = max(place.Start, span.Start+indent); place.End-place.Start < len(placeholderMark) {
				continue
			}
		case onlyActions && isEmpty(), call != nil && call[1] == "n" && scalar.keyColumn < 0:
			continue // it writes keys or items that cannot be known
		}
		copy(m.text[place.Start:place.End], placeholder(a.body, place.End-place.Start))
	}
	// Line breaks fill in for what was removed, since blanks would count as indentation.
	first := len(line) - len(bytes.TrimLeft(line, " "))
	if isEmpty() {
		if indent < first {
			copy(line, bytes.Repeat([]byte("\n"), first))
		}
		return
	}
	indent = min(indent, first)
	copy(line, bytes.Repeat([]byte("\n"), first-indent))
	if scalar.keyColumn >= 0 && indent > scalar.keyColumn {
		if scalar.textColumn == 0 {
			scalar.textColumn = indent
		}
		return
	}
	*scalar = blockScalar{keyColumn: -1}
	if bytes.ContainsAny(line, "|>") {
		if header := blockHeader().FindSubmatch(line[first-indent:]); header != nil {
			scalar.keyColumn = indent
			if bytes.Contains(line, []byte(":")) {
				scalar.keyColumn = len(header[1])
			}
		}
	}
}

// placeholder is the same for the same action, so that a binding still names its policy.
func placeholder(body string, length int) string {
	hash := fnv.New32a()
	hash.Write([]byte(body))
	return (fmt.Sprintf("%s%08x", placeholderMark, hash.Sum32()) + strings.Repeat("_", length))[:length]
}
