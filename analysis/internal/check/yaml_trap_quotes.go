package check

import (
	"strings"

	"github.com/google/cel-go/common"
	"github.com/google/cel-go/parser"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/pattern"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

var valueStart = pattern.Lazy(`^(?:\s+#.*)*\s*(?:(?:&[\w.-]+|!!str)\s+)*`)

// needsQuotes looks at the text after a lead for a whole CEL expression that YAML reads otherwise.
func needsQuotes(file *source.File, key source.Span, inFlow bool) (diag.Diagnostic, bool) {
	gap := valueStart().FindString(file.Text[key.End:])
	start := key.End + len(gap)
	end := blockEnd(file, key)
	if inFlow {
		end = file.LineAround(start).End
	}
	if start >= end {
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
		if i == len(text) || text[i] == '#' && strings.ContainsRune(" \t\n", rune(text[i-1])) ||
			inFlow && strings.ContainsRune(",}]", rune(text[i])) {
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
