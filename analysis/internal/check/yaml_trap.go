package check

import (
	"regexp"
	"slices"
	"strings"
	"sync"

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
		if d, ok := needsQuotes(p.doc.File, leadOf(node), node.Parent.Style == source.Flow); ok {
			p.trapped(node, d, d.Location.Span.End)
		}
	}
}

func (p *pass) trapped(node *source.Node, d diag.Diagnostic, end int) {
	list := node.Parent.Parent.Name
	p.traps = append(p.traps, trap{source.Span{Start: leadOf(node).Start, End: max(end, node.Span.End)}, list == "variables" || list == "matchConditions"})
	p.report(d)
}

// leadOf is what introduces a value: its key and colon, or the dash, bracket or comma before an item.
func leadOf(node *source.Node) source.Span {
	text := node.Doc.File.Text
	if node.Key != nil {
		return source.Span{Start: node.Key.Span.Start, End: node.Key.Span.End + strings.IndexByte(text[node.Key.Span.End:], ':') + 1}
	}
	start := node.Span.Start
	if anchor, ok := node.Anchor(); ok {
		start = anchor.Start
	}
	if tag, ok := node.Tag(); ok {
		start = min(start, tag.Start)
	}
	start = max(strings.LastIndexAny(text[:start], "-[,"), 0)
	return source.Span{Start: start, End: start + 1}
}

// expressionList is the one field whose items are expressions.
const expressionList = "celExpressions"

var expressionKeys = []string{"expression", "messageExpression", "valueExpression", "rule"}

// expressionFields lists the values that should be expressions, whatever YAML has made of them.
func expressionFields(doc *source.Document) []*source.Node {
	var fields []*source.Node
	doc.Root.Get("spec").Walk(func(node *source.Node) bool {
		holder := node.Parent
		switch {
		case isCRD(doc) && (holder.Parent == nil || holder.Parent.Name != rulesKey):
		case node.Name == "manifests": // A ManifestWork's cargo is not its own.
			return false
		case node.Name == expressionList:
			fields = append(fields, node.Items()...)
		case slices.Contains(expressionKeys, node.Name) && holder.Parent != nil && (holder.Parent.Kind == source.Sequence || isPolicy(doc)):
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
	return regexp.MustCompile(`(?m)(?:^[ \t]*(?:- +)*|([{,]) *)((?:` + strings.Join(expressionKeys, "|") + "|" + expressionList + `):)\s`)
})

type lead struct {
	source.Span
	inFlow bool
}

// leadsIn finds by its text alone where a document seems to have expressions.
func leadsIn(doc *source.Document) []lead {
	var leads []lead
	file, from := doc.File, doc.Span.Start
	for _, match := range expressionKey().FindAllStringSubmatchIndex(file.Text[from:doc.Span.End], -1) {
		key := source.Span{Start: from + match[4], End: from + match[5]}
		if file.Text[key.Start:key.End-1] != expressionList {
			leads = append(leads, lead{key, match[2] >= 0})
			continue
		}
		for end := file.LineAround(key.Start).End; ; {
			dash := len(file.Text) - len(strings.TrimLeft(file.Text[end:], " \r\n"))
			if !strings.HasPrefix(file.Text[dash:], "- ") || file.Position(dash).Column < file.Position(key.Start).Column {
				break
			}
			leads = append(leads, lead{source.Span{Start: dash, End: dash + 1}, false})
			end = blockEnd(file, leads[len(leads)-1].Span)
		}
	}
	return leads
}

// trapsInBrokenDocument reports the expressions that need quotes, if they are why the document does not parse.
func trapsInBrokenDocument(p *pass) {
	file, span := p.doc.File, p.doc.Span
	var found []diag.Diagnostic
	var keyLines []int
	var edits []source.Edit
	for _, key := range leadsIn(p.doc) {
		if len(edits) > 0 && key.Start < edits[len(edits)-1].Span.End {
			continue
		}
		if d, ok := needsQuotes(file, key.Span, key.inFlow); ok && len(d.Fixes) > 0 {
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
		genuine := d.Location.Span.Contains(p.doc.Err.Location.Span.Start)
		if mended != nil && mended.Err == nil {
			// A description may hold what looks like a field.
			genuine = slices.ContainsFunc(expressionFields(mended), func(node *source.Node) bool {
				return repaired.Position(leadOf(node).Start).Line == keyLines[i]
			})
		}
		if !genuine {
			continue
		}
		// A tag or a comment changes the expression; anything else here is just not YAML.
		if meant := d.Location.Text(); meant[0] != '!' && !strings.Contains(meant, " #") {
			d.Code = diag.YAMLSyntax
		}
		p.report(d)
	}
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
	if meant := written[1 : len(written)-1]; strings.Contains(meant, "''") && parsesAsCEL(meant) {
		d := diag.New(diag.YAMLTrap, node.Location(), "between single quotes YAML reads `''` as one quote, so CEL's empty string is lost; use double quotes")
		p.trapped(node, d.WithFix(diag.Fix{Title: "Change the quotes", Edits: []source.Edit{{Span: node.Span, Text: source.Quote(meant)}}}), 0)
	}
}
