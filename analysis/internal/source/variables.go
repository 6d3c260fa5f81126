package source

import (
	"slices"
	"strings"

	"github.com/preadmit/preadmit/analysis/internal/pattern"
)

// variablePattern takes `$$` too, since that is the escape for a dollar sign.
var variablePattern = pattern.Lazy(`\$\$|\$\{#?[A-Za-z_]\w*(?:[-:=+?#%/^,](?:[^{}\n]|\{[^{}\n]*\})*)?\}`)

// Variables finds what Flux or envsubst would replace in a text: `${NAME}`, `${NAME:=default}` and their kin.
func Variables(text string) []Span {
	if !strings.Contains(text, "${") {
		return nil
	}
	var spans []Span
	for _, match := range variablePattern().FindAllStringIndex(text, -1) {
		if text[match[0]+1] == '{' {
			spans = append(spans, Span{match[0], match[1]})
		}
	}
	return spans
}

// MaskVariables puts a placeholder of the same length in the place of each of some variables.
func MaskVariables(text string, variables []Span) string {
	if len(variables) == 0 {
		return text
	}
	masked := []byte(text)
	for _, span := range variables {
		copy(masked[span.Start:], placeholder(text[span.Start:span.End], span.End-span.Start))
	}
	return string(masked)
}

// substituted reports whether a variable decides a name, a choice or a number, or one in a list of them.
// A description or an expression that holds a variable still says all the rest that it says.
func (n *Node) substituted() bool {
	if n.Kind == Sequence {
		return slices.ContainsFunc(n.Children, func(item *Node) bool { return item.Kind == Scalar && item.substituted() })
	}
	variables := Variables(n.Text)
	return len(variables) > 0 && !strings.ContainsAny(strings.TrimSpace(MaskVariables(n.Text, variables)), " \n'\"")
}

// readingWithoutVariables is for text that is YAML only once its variables are replaced, as `[${ACTION}]` is.
func readingWithoutVariables(text string) *reading {
	variables := Variables(text)
	r := &reading{text: MaskVariables(text, variables)}
	for _, span := range variables {
		r.actions = append(r.actions, action{span: span, kind: outputAction})
	}
	return r
}
