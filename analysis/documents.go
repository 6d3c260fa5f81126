package analysis

import (
	"context"

	"github.com/preadmit/preadmit/analysis/internal/diag"
	"github.com/preadmit/preadmit/analysis/internal/source"
	"github.com/preadmit/preadmit/analysis/internal/workspace"
)

// checkFile runs the checks that take a file as a whole.
func (s *Snapshot) checkFile(context.Context, *workspace.View, *File) []Diagnostic { return nil }

func (s *Snapshot) checkDocument(_ context.Context, _ *workspace.View, doc *source.Document) ([]Diagnostic, *Policy) {
	return checkYAML(doc), nil
}

func checkYAML(doc *source.Document) []Diagnostic {
	if doc.Templated() {
		return nil // the template may well be right, and only our reading of it wrong
	}
	if doc.Err != nil {
		return []Diagnostic{unreadable(doc.Err.Location, doc.Err.Message)}
	}
	var found []Diagnostic
	for _, twins := range doc.Duplicates {
		found = append(found, diag.New(diag.YAMLSyntax, twins.Second.Location(),
			"duplicate key `%s`: this one silently replaces the one on line %d; keep one, or start a new list item with `- `",
			twins.Second.Text, doc.File.Position(twins.First.Span.Start).Line).WithRelated(twins.First.Location(), "the value that is lost"))
	}
	return found
}
