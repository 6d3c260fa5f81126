package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

// A trap is an expression that does not reach CEL as it was written.
type trap struct {
	// field runs from the key to the end of what was meant.
	field source.Span
	// feedsOthers is set for a variable or a match condition, which other expressions rely on.
	feedsOthers bool
}

// explains reports whether a diagnostic may be due to the trap alone.
func (t trap) explains(d diag.Diagnostic) bool {
	switch d.Code {
	case diag.YAMLTrap:
		return false
	case diag.UnusedVariable:
		return true
	case diag.UnguardedField, diag.NullObject, diag.UnknownField, diag.Undeclared, diag.TypeMismatch, diag.PatchPath:
		if t.feedsOthers {
			return true
		}
	}
	return t.field.Contains(d.Location.Span.Start)
}

func yamlTraps(p *pass) {
	if p.doc.Err != nil {
		trapsInBrokenDocument(p)
		return
	}
	unparsed := map[*source.Node]bool{}
	for _, e := range p.expressions {
		unparsed[e.Node] = e.Root == nil
		if !e.Node.Templated() && !foldedComment(p, e) && e.Root == nil {
			doubledQuote(p, e.Node)
		}
	}
	for _, node := range expressionFields(p.doc) {
		tag, tagged := node.Tag()
		tagged = tagged && p.doc.File.Text[tag.Start:tag.End] != "!!str"
		if _, aliased := node.Alias(); aliased || node.Templated() || !tagged && node.Kind == source.Scalar && !unparsed[node] {
			continue
		}
		if d, ok := needsQuotes(p.doc.File, node.Key.Span, node.Parent.Style == source.Flow); ok {
			p.trapped(node, d, d.Location.Span.End)
		}
	}
}

func (p *pass) trapped(node *source.Node, d diag.Diagnostic, end int) {
	list := node.Parent.Parent.Name
	p.traps = append(p.traps, trap{source.Span{Start: node.Key.Span.Start, End: max(end, node.Span.End)}, list == "variables" || list == "matchConditions"})
	p.report(d)
}

var expressionKeys = []string{"expression", "messageExpression", "valueExpression", "rule"}

// expressionFields lists the values that should be expressions, whatever YAML has made of them.
func expressionFields(doc *source.Document) []*source.Node {
	var fields []*source.Node
	doc.Root.Get("spec").Walk(func(node *source.Node) bool {
		holder := node.Parent
		if slices.Contains(expressionKeys, node.Name) && (holder.Parent.Kind == source.Sequence || isPolicy(doc)) &&
			(!isCRD(doc) || holder.Parent.Name == "x-kubernetes-validations") {
			fields = append(fields, node)
		}
		return true
	})
	for _, webhook := range doc.Root.Get("webhooks").Items() {
		for _, condition := range webhook.Get("matchConditions").Items() {
			if node := condition.Get("expression"); node != nil {
				fields = append(fields, node)
			}
		}
	}
	return fields
}

var expressionKey = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)(?:^[ \t]*(?:- +)*|([{,]) *)(` + strings.Join(expressionKeys, "|") + `):\s`)
})

// trapsInBrokenDocument reports the expressions that need quotes, if they are why the document does not parse.
func trapsInBrokenDocument(p *pass) {
	file, span := p.doc.File, p.doc.Span
	var found []diag.Diagnostic
	var keyLines []int
	var edits []source.Edit
	for _, match := range expressionKey().FindAllStringSubmatchIndex(file.Text[span.Start:span.End], -1) {
		key := source.Span{Start: span.Start + match[4], End: span.Start + match[5]}
		if len(edits) > 0 && key.Start < edits[len(edits)-1].Span.End {
			continue
		}
		if d, ok := needsQuotes(file, key, match[2] >= 0); ok && len(d.Fixes) > 0 {
			found, keyLines = append(found, d), append(keyLines, file.Position(key.Start).Line)
			edits = append(edits, d.Fixes[0].Edits...)
		}
	}
	if len(found) == 0 {
		return
	}
	repaired := source.NewFile(file.Path, source.Apply(file.Text, edits))
	mended := repaired.DocumentAt(span.Start + 1)
	for i, d := range found {
		real := d.Location.Span.Contains(p.doc.Err.Location.Span.Start)
		if mended != nil && mended.Err == nil {
			// A description may hold what looks like a field.
			real = slices.ContainsFunc(expressionFields(mended), func(node *source.Node) bool {
				return repaired.Position(node.Key.Span.Start).Line == keyLines[i]
			})
		}
		if real {
			p.report(d)
		}
	}
}

var valueStart = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*:(?:\s+#.*)*\s+(?:&[\w.-]+\s+)?`)
})

// needsQuotes looks at the text after a key for a whole CEL expression that YAML reads otherwise.
func needsQuotes(file *source.File, key source.Span, inFlow bool) (diag.Diagnostic, bool) {
	gap := valueStart().FindString(file.Text[key.End:])
	start := key.End + len(gap)
	end := blockEnd(file, key)
	if inFlow {
		end = file.LineAround(start).End
	}
	if gap == "" || start >= end {
		return diag.Diagnostic{}, false
	}
	text := file.Text[start:end]
	meant, whole := firstExpression(text, inFlow)
	if !whole {
		if text[0] != '!' {
			return diag.Diagnostic{}, false
		}
		meant = strings.TrimSpace(strings.SplitN(text, "\n", 2)[0])
	}
	if survives(meant, inFlow) {
		return diag.Diagnostic{}, false
	}
	span := source.Span{Start: start, End: start + len(meant)}
	d := diag.New(diag.YAMLTrap, source.Location{File: file, Span: span}, "%s; put the expression in quotes", trapCause(meant, inFlow))
	if whole {
		d = d.WithFix(diag.Fix{Title: "Quote the expression", Edits: []source.Edit{{Span: span, Text: source.Quote(meant)}}, Safe: true})
	}
	return d, true
}

// blockEnd is the end of the last line that is indented more than a key.
func blockEnd(file *source.File, key source.Span) int {
	line := file.LineAround(key.Start)
	depth, end := key.Start-line.Start, line.End
	for number := file.Position(key.Start).Line + 1; number <= file.LineCount(); number++ {
		line = file.Line(number)
		content := strings.TrimLeft(file.Text[line.Start:line.End], " ")
		if content == "" {
			continue
		}
		if line.End-line.Start-len(content) <= depth {
			break
		}
		end = line.End
	}
	return end
}

// firstExpression cuts text at the first place where the value could end and CEL is complete.
func firstExpression(text string, inFlow bool) (string, bool) {
	const attempts = 64
	for i, tried := 1, 0; i <= len(text) && tried < attempts; i++ {
		if i == len(text) || text[i] == '#' && strings.ContainsRune(" \t\n", rune(text[i-1])) || inFlow && (text[i] == ',' || text[i] == '}') {
			if candidate := strings.TrimSpace(text[:i]); parsesAsCEL(candidate) {
				return candidate, true
			}
			tried++
		}
	}
	return "", false
}

func parsesAsCEL(text string) bool {
	grammar, err := parser.NewParser(parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
	if err != nil {
		return false
	}
	_, errors := grammar.Parse(common.NewTextSource(text))
	return len(errors.GetErrors()) == 0
}

// survives reports whether YAML reads all of text as one scalar.
func survives(text string, inFlow bool) bool {
	written := "k: " + text
	if inFlow {
		written = "{" + written + "}"
	}
	docs := source.NewFile("", written).Documents()
	if len(docs) != 1 {
		return false
	}
	value := docs[0].Root.Get("k")
	return value != nil && value.Kind == source.Scalar && value.Location().Text() == text
}

func trapCause(text string, inFlow bool) string {
	switch {
	case text[0] == '!':
		return "YAML reads the leading `!` as a tag, so the negation never reaches the server"
	case text[0] == '\'' || text[0] == '"':
		return "YAML takes the leading quote for its own, and ends the value at the next one"
	case text[0] == '[':
		return "YAML reads the leading `[` as a list"
	case text[0] == '{':
		return "YAML reads the leading `{` as a mapping"
	case strings.Contains(text, " #"):
		return "YAML starts a comment at ` #`, which cuts the expression short"
	case strings.Contains(text, ": ") || strings.Contains(text, ":\n") || strings.Contains(text, ":\r"):
		return "YAML reads `: ` as the end of a key"
	case inFlow:
		return "between braces, YAML ends an unquoted value at a comma or a bracket"
	}
	return "YAML does not read this as one string"
}

// foldedComment reports a // comment that swallows the next line, because YAML has joined the two.
func foldedComment(p *pass, e policy.Expression) bool {
	if e.Node.Style == source.Literal || !strings.Contains(e.Text, "//") {
		return false
	}
	for _, token := range policy.Tokens(e.Text) {
		if token.Kind != policy.Comment {
			continue
		}
		at := e.Location(source.Span{Start: token.Span.Start, End: token.Span.Start + len(strings.TrimSpace(token.Text))})
		lines := strings.Split(at.Text(), "\n")
		if !slices.ContainsFunc(lines[1:], func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), "//") }) {
			continue
		}
		at.Span.End = at.File.LineAround(at.Span.Start).End
		d := diag.New(diag.YAMLTrap, at, "YAML joins the next line to this comment, so the server never sees the code there; use a `|` block")
		if e.Node.Style == source.Folded {
			header := source.Span{Start: e.Node.Span.Start, End: e.Node.Span.Start + 1}
			d = d.WithFix(diag.Fix{Title: "Keep the line breaks with `|`", Edits: []source.Edit{{Span: header, Text: "|"}}, Safe: true})
		}
		p.trapped(e.Node, d, 0)
		return true
	}
	return false
}

// doubledQuote reports CEL's empty string between YAML's single quotes, where it stands for one quote.
func doubledQuote(p *pass, node *source.Node) {
	if node.Style != source.SingleQuoted {
		return
	}
	written := node.Location().Text()
	if meant := written[1 : len(written)-1]; meant != node.Text && parsesAsCEL(meant) {
		d := diag.New(diag.YAMLTrap, node.Location(), "between single quotes YAML reads `''` as one quote, so CEL's empty string is lost; use double quotes")
		p.trapped(node, d.WithFix(diag.Fix{Title: "Change the quotes", Edits: []source.Edit{{Span: node.Span, Text: source.Quote(meant)}}}), 0)
	}
}
