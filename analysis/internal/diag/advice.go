package diag

import "github.com/preadmit/preadmit/analysis/internal/source"

// Advice that several messages end in.
const (
	SchemaAdvice = "put its CRD in the workspace, or name it under `schemas` in .preadmit.yaml"
	RenderAdvice = "to check it, lint what is rendered, as in `helm template . | preadmit lint -`"
)

// Suggesting adds "did you mean" to a diagnostic, with the fix that gives a scalar that text.
func (d Diagnostic) Suggesting(node *source.Node, text string, safe bool) Diagnostic {
	if text == "" {
		return d
	}
	d.Message += "; did you mean `" + text + "`?"
	return d.WithFix(Fix{Title: "Change to " + text, Edits: node.SetText(text), Safe: safe})
}
