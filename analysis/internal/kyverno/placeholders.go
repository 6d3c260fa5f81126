package kyverno

import (
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/policy"
	"github.com/preadmit/preadmit/analysis/internal/source"
)

func isNotInterpolated(generation *source.Node) bool {
	return generation.At("template", "interpolate").Str() != "cel"
}

// placeholdersIn finds what stands between (( and )) in a generating policy's template. A backslash before (( makes it text.
func placeholdersIn(text string) (spans []source.Span) {
	for from := 0; ; {
		found := strings.Index(text[from:], "((")
		if found < 0 {
			return spans
		}
		if from += found + 2; strings.HasSuffix(text[:from-2], `\`) {
			continue
		}
		span := source.Span{Start: from, End: from + placeholderLength(text[from:])}
		spans, from = append(spans, span), span.End
	}
}

// placeholderLength passes over the parentheses and the strings of the expression. One that is never closed ends with its line.
func placeholderLength(text string) int {
	depth := 0
	for _, token := range policy.Tokens(text) {
		switch {
		case token.Text == ")" && depth == 0:
			return token.Span.Start
		case token.Text == ")":
			depth--
		case token.Text == "(":
			depth++
		}
	}
	line, _, _ := strings.Cut(text, "\n")
	return len(line)
}
