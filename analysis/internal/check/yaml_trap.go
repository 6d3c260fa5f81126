package check

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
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
	if p.Doc.Err != nil {
		trapsInBrokenDocument(p)
		return
	}
	unparsed := map[*source.Node]bool{}
	for _, e := range p.Expressions {
		unparsed[e.Node] = e.Root == nil
		if !e.Node.Templated() && e.Node.Style != source.Other && !foldedComment(p, e) && e.Root == nil {
			doubledQuote(p, e.Site)
		}
	}
	for _, slot := range p.slots {
		node := slot.Node
		tag, tagged := node.Tag()
		tagged = tagged && p.Doc.File.Text[tag.Start:tag.End] != "!!str"
		if _, aliased := node.Alias(); aliased || node.Templated() || node.Style == source.Other ||
			!tagged && node.Kind == source.Scalar && !unparsed[node] {
			continue
		}
		if d, ok := needsQuotes(p.Doc.File, leadOf(node), node.Parent.Style == source.Flow); ok {
			p.trapped(slot, d, d.Location.Span.End)
		}
	}
}

func (p *pass) trapped(site *policy.Site, d diag.Diagnostic, end int) {
	field := source.Span{Start: leadOf(site.Node).Start, End: max(end, site.Node.Span.End)}
	p.traps = append(p.traps, trap{field, site.Is(policy.Variable, policy.MatchCondition)})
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

var anyKey = pattern.Lazy(`(?m)(?:^[ \t]*(?:- +)*|([{,]) *)(\w+:)`)

type lead struct {
	source.Span
	inFlow bool
}

// leadsIn finds by its text alone where a document seems to have expressions.
func leadsIn(doc *source.Document, kind *policy.Kind) []lead {
	holdsList := map[string]bool{}
	for _, section := range kind.Sections {
		for _, slot := range section.Slots {
			key, isList := policy.Key(slot.Path)
			holdsList[key] = isList
		}
	}
	var leads []lead
	file, from := doc.File, doc.Span.Start
	for _, match := range anyKey().FindAllStringSubmatchIndex(file.Text[from:doc.Span.End], -1) {
		key := source.Span{Start: from + match[4], End: from + match[5]}
		if isList, isSlot := holdsList[file.Text[key.Start:key.End-1]]; !isSlot || strings.IndexAny(file.Text[key.End:], " \t\r\n") != 0 {
			continue
		} else if !isList {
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
	file, span := p.Doc.File, p.Doc.Span
	var found []diag.Diagnostic
	var keyLines []int
	var edits []source.Edit
	for _, key := range leadsIn(p.Doc, p.Kind) {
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
	repairedDoc := repaired.DocumentAt(span.Start + 1)
	for i, d := range found {
		genuine := d.Location.Span.Contains(p.Doc.Err.Location.Span.Start)
		if repairedDoc != nil && repairedDoc.Err == nil {
			// A description may hold what looks like a field.
			genuine = slices.ContainsFunc(p.host.Slots(repairedDoc), func(slot *policy.Site) bool {
				return repaired.Position(leadOf(slot.Node).Start).Line == keyLines[i]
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
		d := diag.New(diag.YAMLTrap, at,
			"YAML joins the next line to this comment, so the server never sees the code there; use a `|` block")
		if e.Node.Style == source.Folded {
			d = d.WithFix(diag.Fix{Title: "Keep the line breaks with `|`", Edits: e.Node.SetBlockStyle("|"), Safe: true})
		}
		p.trapped(e.Site, d, 0)
		return true
	}
	return false
}

// doubledQuote reports CEL's empty string between YAML's single quotes, where it stands for one quote.
func doubledQuote(p *pass, site *policy.Site) {
	node := site.Node
	if node.Style != source.SingleQuoted {
		return
	}
	written := node.Location().Text()
	if meant := written[1 : len(written)-1]; strings.Contains(meant, "''") && parsesAsCEL(meant) {
		d := diag.New(diag.YAMLTrap, node.Location(),
			"between single quotes YAML reads `''` as one quote, so CEL's empty string is lost; use double quotes")
		p.trapped(site, d.WithFix(diag.Fix{Title: "Change the quotes", Edits: []source.Edit{{Span: node.Span, Text: source.Quote(meant)}}}),
			0)
	}
}
